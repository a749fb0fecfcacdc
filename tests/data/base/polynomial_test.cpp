#include "data/base/polynomial.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace equipde {
namespace {

using std::numbers::pi;

/// x³y + 2y² - x
Polynomial example() {
  Polynomial polynomial(4);
  polynomial.coefficient(3, 1) = 1;
  polynomial.coefficient(0, 2) = 2;
  polynomial.coefficient(1, 0) = -1;
  return polynomial;
}

TEST(Polynomial, InvariantsAreExact) {
  // At (2, 3): ux = 35, uy = 20, uxx = 36, uxy = 12, uyy = 4.
  const PointInvariants at = example().invariants(2, 3);
  EXPECT_EQ(at.u, 40);
  EXPECT_EQ(at.grad_sq, 35 * 35 + 20 * 20);
  EXPECT_EQ(at.lap, 40);
  EXPECT_EQ(at.grad_hess_grad, 35 * 35 * 36 + 2 * 35 * 20 * 12 + 20 * 20 * 4);
  EXPECT_EQ(at.hess_sq, 36 * 36 + 2 * 12 * 12 + 4 * 4);
}

TEST(Polynomial, PatchesAreCentredAndTurnAnticlockwise) {
  EXPECT_EQ(example().sample({.size = 7}).at(3 + 2, 3 + 3), 40);
  EXPECT_NEAR(example().sample({.size = 7, .angle = pi / 2}).at(3 + 3, 3 - 2), 40, 1e-13);
  EXPECT_NEAR(example().sample(paper_patch).at(0, 14), 14.0 / 29, 1e-15);
}

TEST(Polynomial, PaperSetFillsTotalDegreeTenUniformly) {
  Random random(0, 0);
  double sum = 0, squares = 0, count = 0;
  for (int n = 0; n < 200; ++n) {
    const Polynomial polynomial = paper_polynomial(random);
    ASSERT_EQ(polynomial.degree(), 10);
    for (int j = 0; j <= 10; ++j) {
      for (int i = 0; i + j <= 10; ++i, ++count) {
        const double coefficient = polynomial.coefficient(i, j);
        ASSERT_LE(std::abs(coefficient), 1);
        sum += coefficient;
        squares += coefficient * coefficient;
      }
    }
  }
  EXPECT_NEAR(sum / count, 0, 0.02);  // Four standard errors each.
  EXPECT_NEAR(squares / count, 1.0 / 3, 0.01);
}

TEST(Polynomial, BroadbandSetReachesFourCellWavesAndNoShorter) {
  for (const int reach : {1, 4, 6}) {
    Random random(0, 0);
    double u_squared = 0, lap_squared = 0;
    for (int n = 0; n < 200; ++n) {
      // The corner is where a truncated series would leave its waves first.
      const PointInvariants corner = broadband_polynomial(random, reach).invariants(reach, -reach);
      ASSERT_LE(std::sqrt(corner.grad_sq), 3);      // Three waves of slope at most 1,
      ASSERT_LE(std::abs(corner.lap), 3 * pi / 2);  // and wavenumber at most π/2.
      u_squared += corner.u * corner.u;
      lap_squared += corner.lap * corner.lap;
    }
    EXPECT_GT(lap_squared / u_squared, std::pow(pi / 4, 4));  // More than waves of 8 cells could give.
  }
}

TEST(Random, SeedsAndStreamsRepeatAndDifferInEveryHalf) {
  const auto first = [](std::uint64_t seed, std::uint64_t stream) {
    return Random(seed, stream).uniform(0, 1);
  };
  constexpr std::uint64_t high = std::uint64_t{1} << 40;
  EXPECT_EQ(first(7, 1), first(7, 1));
  for (const double other : {first(8, 1), first(7, 2), first(1, 7), first(7 + high, 1), first(7, 1 + high)}) {
    EXPECT_NE(other, first(7, 1));
  }
}

}  // namespace
}  // namespace equipde
