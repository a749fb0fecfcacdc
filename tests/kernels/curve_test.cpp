#include "kernels/curve.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>

namespace equipde {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();

/// The value at knot i is i², so that each segment has a slope of its own.
template <class Gap>
Curve with_gaps(int points, double first, Gap gap) {
  std::vector knots{first};
  std::vector values{0.0};
  for (int i = 1; i < points; ++i) {
    knots.push_back(knots.back() + gap());
    values.push_back(1.0 * i * i);
  }
  return {std::move(knots), std::move(values)};
}

void expect_every_segment_is_found(const Curve& curve) {
  const std::span<const double> knots = curve.knots();
  for (int i = 0; i + 1 < std::ssize(knots); ++i) {
    const double slope = (2 * i + 1) / (knots[i + 1] - knots[i]);
    ASSERT_EQ(curve(knots[i]), 1.0 * i * i);
    ASSERT_EQ(curve.slope(knots[i]), slope);
    ASSERT_EQ(curve.slope(std::nextafter(knots[i + 1], -inf)), slope);
  }
  EXPECT_EQ(curve(knots.back()), curve.values().back());
  EXPECT_EQ(curve.slope(knots.back()), 0);
}

TEST(Curve, NearlyEvenKnotsTakeOneComparisonHoweverMany) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const int points : {2, 10, 1'000'000}) {
    const Curve curve =
        with_gaps(points, 1.7e9, [&] { return std::uniform_real_distribution(0.08, 0.12)(random); });
    EXPECT_EQ(curve.table().widest_stride, 1);
    expect_every_segment_is_found(curve);
  }
}

TEST(Curve, CrowdedKnotsAreAllFound) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (int points = 1; points < 200; ++points)
    expect_every_segment_is_found(with_gaps(points, -3, [&] { return std::exp2(-20.0 + random() % 40); }));
}

TEST(Curve, OnePointIsAConstant) {
  const Curve curve({2}, {5});
  for (const double x : {-inf, 1.0, 2.0, 3.0, inf}) {
    EXPECT_EQ(curve(x), 5);
    EXPECT_EQ(curve.slope(x), 0);
  }
  EXPECT_TRUE(std::isnan(curve(std::nan(""))));
  EXPECT_TRUE(std::isnan(curve.slope(std::nan(""))));
}

TEST(Curve, RefusesPointsThatMakeNoFunction) {
  const auto expect_refusal = [](std::vector<double> knots, std::vector<double> values, const char* reason) {
    EXPECT_THAT([&] { Curve(knots, values); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(reason)));
  };
  expect_refusal({}, {}, "not 0 and 0");
  expect_refusal({1, 2}, {1}, "not 2 and 1");
  expect_refusal({1, 2, 2}, {0, 0, 0}, "2 follows 2");
  expect_refusal({1, inf}, {0, 0}, "(inf, 0)");
  expect_refusal({1}, {std::nan("")}, "(1, nan)");
  expect_refusal({-1e308, 1e308}, {0, 0}, "too large");
}

}  // namespace
}  // namespace equipde
