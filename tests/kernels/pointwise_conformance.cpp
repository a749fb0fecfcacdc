// The part of the sweepers' suite for sums of rows, gates and curves.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tests/kernels/sweeper_conformance.hpp"
#include "tests/support/sample_programs.hpp"

namespace equipde {
namespace {

using samples::add;
using testing::ElementsAre;
using testing::IsNan;

constexpr std::array precisions{Precision::f32, Precision::f64};
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

std::vector<double> row_sums(const Backend& backend, const SweeperSetup& setup, std::span<const double> cells,
                             int first_row = 0) {
  const auto sweeper = backend.make(setup);
  const Plane plane = sweeper->make_plane();
  sweeper->write_rows(plane, 0, cells);
  std::vector<double> sums(setup.grid.y.cells - first_row);
  sweeper->sum_rows(plane, first_row, sums);
  return sums;
}

// Each row holds 2^40, -2^40 and multiples of 2^-20, which a sum in double precision would lose.
TEST_P(SweeperConformance, RowSumsKeepSmallTermsBesideLargeOnes) {
  for (const Precision precision : precisions) {
    for (const Grid& grid : {trial_grid(3, 1), trial_grid(33, 6, true, true), large_grid()}) {
      const int nx = grid.x.cells;
      std::vector<double> cells;
      std::vector<double> expected;
      for (int y = 0; y < grid.y.cells; ++y) {
        cells.push_back(0x1p40);
        for (int x = 1; x < nx - 1; ++x) cells.push_back((x + y) * 0x1p-20);
        cells.push_back(-0x1p40);
        expected.push_back((nx - 2) * ((nx - 1) / 2.0 + y) * 0x1p-20);
      }
      EXPECT_EQ(row_sums(GetParam(), {grid, precision, 2}, cells), expected);
    }
  }
}

TEST_P(SweeperConformance, RowSumDoesNotDependOnTheRowsAroundIt) {
  SweepTrial trial(large_grid(), Precision::f64, 0);
  std::vector<double>& cells = trial.initial[0];
  for (double& cell : cells) cell *= std::exp(30 * cell);
  const std::vector<double> all = row_sums(GetParam(), trial.setup, cells);
  EXPECT_THAT(row_sums(GetParam(), trial.setup, cells, 5),
              testing::ElementsAreArray(std::span(all).subspan(5)));
  const int nx = trial.setup.grid.x.cells;
  EXPECT_THAT(row_sums(GetParam(), {trial_grid(nx, 1)}, std::span(cells).first(nx)), ElementsAre(all[0]));
}

TEST_P(SweeperConformance, RowSumsPassOnInfinityAndNan) {
  EXPECT_THAT(row_sums(GetParam(), {trial_grid(2, 4)}, std::vector<double>{1, inf, nan, 1, inf, -inf, 1, 2}),
              ElementsAre(inf, IsNan(), IsNan(), 3));
}

// The second output's gate has arithmetic before it, so that the CPU assembles it.
TEST_P(SweeperConformance, GateHidesAnythingBehindAZero) {
  Program program{.code = {Input{0}, Input{1}, Pointwise{Op::negate, 0, 0}}};
  program.outputs = {add(program, Pointwise{Op::gate, 0, 1}), add(program, Pointwise{Op::gate, 2, 1})};
  for (const Precision precision : precisions) {
    SweepTrial trial(trial_grid(8, 1), precision, 0, 2);
    trial.initial = {{0, 0, -0.0, 1, -0.5, inf, 2, nan}, {nan, -inf, -3, 4, 5, 6, nan, 7}};
    trial.add_levels(1, program, {});
    for (const std::vector<double>& gated : trial.run(GetParam().make).slots) {
      ASSERT_THAT(gated, ElementsAre(0, 0, 0, 4, 5, 6, IsNan(), IsNan()));
      EXPECT_FALSE(std::signbit(gated[2]));
    }
  }
}

Program value_and_slope(std::shared_ptr<const Curve> curve) {
  return {.code = {Input{0}, Lookup{1, 0}, Lookup{1, 0, true}},
          .outputs = {1, 2},
          .curves = {samples::sine_curve(2), std::move(curve)}};
}

TEST_P(SweeperConformance, CurveIsLinearBetweenItsPointsAndLevelBeyond) {
  const Program program =
      value_and_slope(std::make_shared<const Curve>(std::vector{1.0, 2.0, 6.0}, std::vector{3.0, 7.0, 5.0}));
  for (const Precision precision : precisions) {
    SweepTrial trial(trial_grid(10, 1), precision, 0);
    trial.initial = {{-inf, 0, 1, 1.5, 2, 3, 6, 9, inf, nan}};
    trial.add_levels(1, program, {});
    EXPECT_THAT(trial.run(GetParam().make).slots,
                ElementsAre(ElementsAre(3, 3, 3, 5, 7, 6.5, 5, 5, 5, IsNan()),
                            ElementsAre(0, 0, 4, 4, -0.5, -0.5, 0, 0, 0, IsNan())));
  }
}

TEST_P(SweeperConformance, CurvesOfAnyLengthAndSpacing) {
  for (const auto& [points, crowding] : {std::pair{1, 1}, {2, 1}, {1000, 1}, {1000, 7}}) {
    const Program program = value_and_slope(samples::sine_curve(points, crowding));
    const std::span<const double> knots = program.curves[1]->knots();
    for (const Precision precision : precisions) {
      SweepTrial trial(trial_grid(67, 19), precision, 0);
      std::ranges::copy(knots, trial.initial[0].begin());
      trial.add_levels(1, program, {});
      const Outcome outcome = trial.run(GetParam().make);
      trial.expect_matches_reference(outcome, 2);
      if (precision == Precision::f32) continue;
      EXPECT_THAT(std::span(outcome.slots[0]).first(points),
                  testing::ElementsAreArray(program.curves[1]->values()));
    }
  }
}

TEST_P(SweeperConformance, CurvesFeedStencilsAndWallsRespondByTheirOwn) {
  const Program program = samples::tabulated_heat();
  const Program weak = samples::tabulated_response(0.1);
  const Program strong = samples::tabulated_response(-0.3);
  for (const auto& [grid, precision] :
       {std::pair{trial_grid(1, 3), Precision::f64}, {large_grid(), Precision::f32}}) {
    SweepTrial trial(grid, precision, reach(program));
    trial.responses = {{&weak, &strong, nullptr, &weak}};
    trial.draw_walls();
    trial.add_levels(3, program, {0.3});
    check(trial, 2);
  }
}

}  // namespace
}  // namespace equipde
