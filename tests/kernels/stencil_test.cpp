#include "kernels/stencil.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace equipde {
namespace {

TEST(Stencil, FivePointSymbolIsTheClassicalOne) {
  const Stencil five_point(1, Parity::even, Parity::even, {-4, 1, 1, 0});
  EXPECT_NEAR(five_point.symbol(0.3, 1.1), 2 * std::cos(0.3) + 2 * std::cos(1.1) - 4, 1e-15);
  EXPECT_TRUE(five_point.is_cross());
}

TEST(Stencil, OddAxisChangesSignAndTransposes) {
  const Stencil dx(1, Parity::odd, Parity::even, {0, 0.5, 0, 0});
  EXPECT_EQ(dx.weight(-1, 0), -0.5);
  EXPECT_EQ(dx.transposed().weight(0, 1), 0.5);
  EXPECT_NEAR(dx.symbol(0.3, 1.1), std::sin(0.3), 1e-15);
}

TEST(Stencil, NinePointLaplacianIsFivePointPlusASixthOfTheMixedDifference) {
  const Stencil nine_point(1, Parity::even, Parity::even, {-20. / 6, 4. / 6, 4. / 6, 1. / 6});
  EXPECT_EQ(nine_point.difference_weight(0, 0), 0);
  EXPECT_NEAR(nine_point.difference_weight(1, 0), 1, 1e-15);
  EXPECT_NEAR(nine_point.difference_weight(0, 1), 1, 1e-15);
  EXPECT_NEAR(nine_point.difference_weight(1, 1), 1. / 6, 1e-15);
}

}  // namespace
}  // namespace equipde
