#include "data/formats/resampling.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace equipde {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsNan;
using ::testing::Pointwise;

TargetAxis unit_axis(int cells, bool periodic = false) {
  TargetAxis axis{{}, 1.0 / cells, 0, 1, periodic};
  for (int i = 0; i < cells; ++i) axis.centres.push_back((i + 0.5) / cells);
  return axis;
}

FieldReader reader_of(const Field& field, const std::array<AxisLabels, 2>& axes = {}) {
  return {FieldSource("array"), std::make_unique<MemoryArray>(field, axes)};
}

std::vector<double> resampled_row(const std::vector<double>& values, const TargetAxis& x,
                                  const std::vector<double>& coordinates = {}) {
  Field row(static_cast<int>(values.size()), 1);
  row.values = values;
  return resampled(reader_of(row, {AxisLabels(), AxisLabels{"x", coordinates}}), x, unit_axis(1)).values;
}

TEST(Resampling, IsExactForPlanesAndStaysWithinTheRangeAtAnyRatio) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 200; ++trial) {
    const auto some_axis = [&] { return unit_axis(2 + static_cast<int>(random() % 20)); };
    const std::array from{some_axis(), some_axis()};
    const std::array to{some_axis(), some_axis()};
    Field plane(static_cast<int>(from[0].centres.size()), static_cast<int>(from[1].centres.size()));
    Field bits = plane;
    for (int y = 0; y < plane.ny; ++y) {
      for (int x = 0; x < plane.nx; ++x) {
        plane.at(x, y) = from[0].centres[x] + 3 * from[1].centres[y];
        bits.at(x, y) = static_cast<double>(random() % 2);
      }
    }
    const Field fitted = resampled(reader_of(plane), to[0], to[1]);
    const auto place = [&](int axis, int i) {
      return std::clamp(to[axis].centres[i], from[axis].centres.front(), from[axis].centres.back());
    };
    for (int y = 0; y < fitted.ny; ++y) {
      for (int x = 0; x < fitted.nx; ++x) ASSERT_NEAR(fitted.at(x, y), place(0, x) + 3 * place(1, y), 1e-13);
    }
    for (const double value : resampled(reader_of(bits), to[0], to[1]).values)
      ASSERT_TRUE(value >= 0 && value <= 1);
  }
}

TEST(Resampling, KeepsEqualCellsAndAveragesWholeBlocks) {
  EXPECT_THAT(resampled_row({0.1, 7, -3}, unit_axis(3)), ElementsAre(0.1, 7, -3));
  EXPECT_THAT(resampled_row({9, 0, 0, 0, 3, 3}, unit_axis(2)), Pointwise(DoubleNear(1e-14), {3, 2}));
}

TEST(Resampling, WrapsAroundAPeriodicAxis) {
  EXPECT_THAT(resampled_row({0, 4}, unit_axis(4, true)), ElementsAre(1, 1, 3, 3));
  EXPECT_THAT(resampled_row({0, 4, 8, 4}, unit_axis(4, true), {0, 0.25, 0.5, 0.75}), ElementsAre(2, 6, 6, 2));
}

TEST(Resampling, FollowsCoordinatesAndInventsNothingBeyondThem) {
  EXPECT_THAT(resampled_row({8, 0, -8}, unit_axis(2), {1, 0, -3}), ElementsAre(2, 6));
  EXPECT_THAT(resampled_row({1, 2}, unit_axis(4), {0.125, 0.375}), ElementsAre(1, 2, IsNan(), IsNan()));
  EXPECT_THAT(resampled_row({NAN, NAN, NAN, 5}, unit_axis(2)), ElementsAre(IsNan(), 5));
}

}  // namespace
}  // namespace equipde
