#include "tests/kernels/sweeper_conformance.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/support/sample_programs.hpp"

namespace equipde {

void SweeperConformance::SetUp() {
  if (GetParam().why_unavailable == nullptr) return;
  if (const auto reason = GetParam().why_unavailable()) GTEST_SKIP() << *reason;
}

void SweeperConformance::check(const SweepTrial& trial, int depth) {
  const Grid& grid = trial.setup.grid;
  SCOPED_TRACE(testing::Message() << grid.x.cells << (grid.x.periodic ? " periodic" : "") << " by "
                                  << grid.y.cells << (grid.y.periodic ? " periodic" : "")
                                  << (trial.setup.precision == Precision::f32 ? ", f32" : ", f64"));
  const Outcome outcome = trial.run(GetParam().make);
  trial.expect_matches_reference(outcome);
  SCOPED_TRACE(testing::Message() << "depth " << depth);
  expect_identical(trial.run(GetParam().make, depth), outcome);
}

Grid SweeperConformance::large_grid(bool periodic_x, bool periodic_y) {
  return trial_grid(GetParam().large_nx, GetParam().large_ny, periodic_x, periodic_y);
}

namespace {

using samples::add;
using samples::add_derivative;

constexpr std::array precisions{Precision::f32, Precision::f64};
constexpr std::array<std::pair<bool, bool>, 4> periodicities{
    {{false, false}, {true, false}, {false, true}, {true, true}}};

TEST_P(SweeperConformance, RowsGoInAndComeOutInPieces) {
  const auto sweeper = GetParam().make({trial_grid(3, 3), Precision::f32});
  const Plane plane = sweeper->make_plane();
  sweeper->write_rows(plane, 1, std::array{4.0, 5.0, 6.0, 7.0, 8.0, 0.1});
  sweeper->write_rows(plane, 0, std::array{1.0, 2.0, 3.0});
  std::array<double, 6> rows{};
  sweeper->read_rows(plane, 0, rows);
  EXPECT_THAT(rows, testing::ElementsAre(1, 2, 3, 4, 5, 6));
  sweeper->read_rows(plane, 2, std::span(rows).first(3));
  EXPECT_THAT(rows, testing::ElementsAre(7, 8, 0.1F, 4, 5, 6));
}

TEST_P(SweeperConformance, GridsNarrowerThanTheStencil) {
  const Program program = samples::heat(samples::smoothing(4));
  for (const Precision precision : precisions) {
    for (const auto& [nx, ny] : {std::pair{1, 1}, {2, 3}, {1, 9}, {7, 1}, {5, 4}}) {
      for (const auto& [periodic_x, periodic_y] : periodicities) {
        SweepTrial trial(trial_grid(nx, ny, periodic_x, periodic_y), precision, 4);
        trial.add_levels(3, program, {0.9});
        check(trial, 2);
      }
    }
  }
}

TEST_P(SweeperConformance, WideStencilInEveryMixOfWallsAndPeriodicAxes) {
  const Program program = samples::heat(samples::smoothing(4));
  for (const auto& [periodic_x, periodic_y] : periodicities) {
    const Precision precision = periodic_x == periodic_y ? Precision::f32 : Precision::f64;
    for (const Grid& grid :
         {trial_grid(29, 13, periodic_x, periodic_y), large_grid(periodic_x, periodic_y)}) {
      SweepTrial trial(grid, precision, 4);
      trial.add_levels(3, program, {0.9});
      check(trial);
    }
  }
}

TEST_P(SweeperConformance, WallsAndScalarsChangeAtEveryLevel) {
  const Program program = samples::heat(samples::five_point());
  for (const Precision precision : precisions) {
    const bool periodic = precision == Precision::f64;
    for (const Grid& grid : {trial_grid(11, 7), large_grid(false, periodic)}) {
      SweepTrial trial(grid, precision, 1);
      for (int level = 0; level < 9; ++level) {
        trial.draw_walls();
        trial.add_levels(level == 4 ? 3 : 1, program, {0.1 + 0.01 * level});
      }
      check(trial, 5);
    }
  }
}

TEST_P(SweeperConformance, EveryParityAndRadius) {
  for (int radius = 1; radius <= Stencil::max_radius; ++radius) {
    SCOPED_TRACE(radius);
    Program program;
    const ValueId u = add(program, Input{0});
    for (const auto footprint : {samples::Footprint::box, samples::Footprint::cross}) {
      for (const Parity x : {Parity::even, Parity::odd}) {
        for (const Parity y : {Parity::even, Parity::odd}) {
          if (footprint == samples::Footprint::cross && x == Parity::odd && y == Parity::odd) continue;
          program.outputs.emplace_back(
              add_derivative(program, samples::random_stencil(radius, x, y, footprint), u, 0));
        }
      }
    }
    SweepTrial trial(trial_grid(radius % 3 == 0 ? 15 : 75, 9), precisions[radius % 2], radius);
    trial.add_levels(1, program, {1.5});
    trial.expect_matches_reference(trial.run(GetParam().make));
  }
}

TEST_P(SweeperConformance, NestedStencilsOfTwoUnknowns) {
  const Program program = samples::nested_pair();
  for (const auto& [periodic_x, periodic_y] : periodicities) {
    for (const bool large : {false, true}) {
      if (large && periodic_x == periodic_y) continue;
      const Grid grid = large ? large_grid(periodic_x, periodic_y) : trial_grid(3, 6, periodic_x, periodic_y);
      SweepTrial trial(grid, large ? Precision::f64 : Precision::f32, reach(program), 2);
      for (int level = 0; level < 3; ++level) {
        trial.draw_walls(2);
        trial.add_levels(1, program, {0.3, 0.7});
      }
      check(trial);
    }
  }
}

TEST_P(SweeperConformance, FiveStencilsOfOneSource) {
  const Program program = samples::nonlinear();
  SweepTrial trial(trial_grid(67, 21), Precision::f64, 4);
  trial.add_levels(3, program, {0.3, 0.9});
  check(trial, 2);
}

TEST_P(SweeperConformance, ChebyshevStepHandsSlotsOn) {
  const auto step = samples::chebyshev(samples::smoothing(2));
  for (const bool large : {false, true}) {
    for (const int stages : {1, 7}) {
      SweepTrial trial(large ? large_grid() : trial_grid(9, 5, true), precisions[large ? 0 : 1], 2, 4);
      trial.initial[1] = trial.initial[2] = {};
      trial.add_levels(1, step.start, {0.2, 0, 0, 0});
      for (int j = 0; j < stages; ++j) trial.add_levels(1, step.stage, {0.5, 0.6 - 0.01 * j, -0.3, 0.1});
      trial.add_levels(1, step.finish, {0.9, 0.8, -0.8, 0.4});
      check(trial);
    }
  }
}

TEST_P(SweeperConformance, ArbitrarilyWiredPrograms) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = samples::tangled(seed);
    SweepTrial trial(trial_grid(33, 7, seed % 2 == 1, seed % 3 == 1), Precision::f64, reach(program), 5);
    trial.draw_walls(2);
    trial.add_levels(5, program, {0.4, 0.3});
    check(trial);
  }
}

/// From one cell to a little more than the reach, in every mix of walls and periodic axes.
std::vector<Grid> small_grids() {
  std::vector<Grid> grids;
  for (const auto& [nx, ny] : {std::pair{1, 1}, {2, 3}, {1, 6}, {7, 1}, {9, 5}}) {
    for (const auto& [periodic_x, periodic_y] : periodicities) {
      grids.push_back(trial_grid(nx, ny, periodic_x, periodic_y));
    }
  }
  return grids;
}

TEST_P(SweeperConformance, MaskedFluxesFromShiftsAndGivenPlanes) {
  const Program program = samples::masked_fluxes();
  std::vector grids = small_grids();
  grids.insert(grids.end(), {large_grid(true, false), large_grid(false, true)});
  for (const Grid& grid : grids) {
    SweepTrial trial(grid, Precision::f64, reach(program), 2);
    for (int plane = 0; plane < 3; ++plane) trial.given.push_back(trial.draw(grid.cell_count()));
    trial.add_levels(4, program, {0.1, 0.5});
    check(trial);
  }
}

TEST_P(SweeperConformance, RandomAndGivenValuesMirrorAtWalls) {
  const Program program = samples::noisy();
  std::vector grids = small_grids();
  grids.insert(grids.end(), {large_grid(), large_grid(true, true)});
  for (const Grid& grid : grids) {
    SweepTrial trial(grid, Precision::f32, reach(program));
    for (int plane = 0; plane < 2; ++plane) trial.given.push_back(trial.draw(grid.cell_count()));
    trial.add_levels(3, program, {0.2, 0.7});
    check(trial, 2);
  }
}

TEST_P(SweeperConformance, RandomFractionsAreExactInEitherPrecision) {
  const Program program{.code = {RandomFraction{2}}, .outputs = {0}};
  for (const Precision precision : precisions) {
    SweepTrial trial(trial_grid(37, 5), precision, 0);
    trial.add_levels(2, program, {});
    trial.expect_matches_reference(trial.run(GetParam().make), 0);
  }
}

TEST_P(SweeperConformance, BlockHasTheCoordinatesNoiseAndExtentsOfItsRows) {
  const Program program{
      .code = {RandomFraction{2}, Coordinate{Axis::y}}, .outputs = {0, 1}, .watched = {0, 1}};
  constexpr int nx = 37;
  SweepTrial whole(trial_grid(nx, 9, false, true), Precision::f64, 0, 2);
  whole.add_levels(1, program, {});
  const Outcome expected = whole.run(GetParam().make);

  SweepTrial block(trial_grid(nx, 6), Precision::f64, 0, 2);
  block.setup.grid.y.low = whole.setup.grid.y.low;
  block.setup.grid.first_row = -2;
  block.setup.grid.row_period = 9;
  block.setup.watched_rows = {2, 5};
  block.add_levels(1, program, {});
  block.levels[0].random_key = whole.levels[0].random_key;
  const Outcome actual = block.run(GetParam().make);

  for (int slot = 0; slot < 2; ++slot) {
    for (int cell = 0; cell < 6 * nx; ++cell)
      ASSERT_EQ(actual.slots[slot][cell], expected.slots[slot][(cell + 7 * nx) % (9 * nx)]);
    const Extent own = extent_of(std::span(expected.slots[slot]).first(3 * nx));
    EXPECT_EQ(actual.extents[slot].low, own.low);
    EXPECT_EQ(actual.extents[slot].high, own.high);
  }
}

TEST_P(SweeperConformance, WallsRespondAtEveryLevel) {
  const Program program = samples::heat(samples::smoothing(4));
  const Program brief = samples::response(1);
  const Program lengthy = samples::response(38);
  std::vector grids = small_grids();
  grids.push_back(large_grid());
  for (const Grid& grid : grids) {
    SweepTrial trial(grid, Precision::f64, 4);
    trial.responses = {{&brief, &brief, &lengthy, &brief}};
    for (const int levels : {1, 2}) {
      trial.draw_walls();
      trial.add_levels(levels, program, {0.3});
    }
    check(trial, 2);
  }
}

TEST_P(SweeperConformance, SomeWallsRespondUnderNestedStencils) {
  const Program program = samples::nested_pair();
  const Program response = samples::response(2);
  for (const Grid& grid :
       {trial_grid(1, 2), trial_grid(3, 6), large_grid(true, false), large_grid(false, true)}) {
    SweepTrial trial(grid, Precision::f32, reach(program), 2);
    trial.responses = {{nullptr, &response, &response, nullptr}, {&response, nullptr, nullptr, &response}};
    trial.draw_walls(2);
    trial.add_levels(3, program, {0.3, 0.7});
    check(trial, 2);
  }
}

// A response of -2 u on an even wall turns the first ghost into -u, which is a wall held at zero.
TEST_P(SweeperConformance, ResponseOfAnInfiniteBiotNumberHoldsTheWall) {
  const Program program = samples::heat(samples::five_point());
  const Program response{.code = {Input{0}, Uniform{0}, Pointwise{Op::multiply, 0, 1}}, .outputs = {2}};
  constexpr int cells = 8;
  Ghosts ghosts{.width = 1};
  ghosts.walls.fill({1, std::vector<double>(cells + 2), &response, {-2}});
  SweepTrial trial(trial_grid(cells, cells), Precision::f64, 1);
  trial.walls = std::make_shared<const std::vector<Ghosts>>(1, ghosts);
  const auto wave = [](int index) { return std::sin(std::numbers::pi * (index + 0.5) / cells); };
  for (int i = 0; i < cells * cells; ++i) trial.initial[0][i] = wave(i % cells) * wave(i / cells);
  trial.add_levels(5, program, {0.2});
  const double decay = std::pow(1 + 0.2 * 4 * (std::cos(std::numbers::pi / cells) - 1), 5);
  const std::vector<double> result = trial.run(GetParam().make).slots.at(0);
  for (int i = 0; i < cells * cells; ++i) EXPECT_NEAR(result[i], decay * trial.initial[0][i], 1e-14);
}

// More planes than a GPU's shared memory holds.
TEST_P(SweeperConformance, AHundredSlots) {
  constexpr int unknowns = 7;  // And more stencil sources than its registers hold.
  Program program;
  for (int slot = 0; slot < unknowns; ++slot) {
    const Stencil cross = samples::random_stencil(4, Parity::even, Parity::even, samples::Footprint::cross);
    program.outputs.emplace_back(add_derivative(program, cross, add(program, Input{slot}), 0));
  }
  for (int slot = unknowns; slot < 100; ++slot) {
    program.outputs.emplace_back(
        add(program, Combine{.base = add(program, Input{slot - 1}), .terms = {{0, 0}}}));
  }
  SweepTrial trial(trial_grid(67, 5), Precision::f64, 4, 100);
  trial.draw_walls(unknowns);
  trial.add_levels(2, program, {0.3});
  trial.expect_matches_reference(trial.run(GetParam().make));
}

TEST_P(SweeperConformance, HandedOnPlaneIsNotCopied) {
  Program program;
  program.outputs = {add(program, Input{2}), std::nullopt, add(program, Input{0}), add(program, Uniform{0})};
  const auto sweeper = GetParam().make({trial_grid(5, 3)});
  const Slots before{sweeper->make_plane(), nullptr, sweeper->make_plane()};
  Slots slots = before;
  const std::array scalars{2.5};
  sweeper->advance(slots,
                   std::vector(3, Level{&program, scalars, SweepTrial(trial_grid(5, 3), {}, 0).walls}));
  EXPECT_THAT(slots, testing::ElementsAre(before[2], nullptr, before[0], testing::NotNull()));
}

TEST_P(SweeperConformance, NarrowAndWideProgramsShareASweeperAcrossCalls) {
  const Program wide = samples::heat(samples::smoothing(4));
  const Program narrow = samples::heat(samples::five_point());
  SweepTrial trial(trial_grid(21, 10), Precision::f64, 4);
  for (int round = 0; round < 3; ++round) {
    if (round == 2) trial.draw_walls();
    trial.add_levels(2, narrow, {0.2});
    trial.add_levels(1, wide, {0.9});
  }
  const auto sweeper = GetParam().make(trial.setup);
  Slots slots{sweeper->make_plane()};
  sweeper->write_rows(slots[0], 0, trial.initial[0]);
  for (const auto& [first, count] : {std::pair{0, 1}, {1, 4}, {5, 2}, {7, 2}}) {
    sweeper->advance(slots, std::span(trial.levels).subspan(first, count));
  }
  Outcome outcome{trial.initial};
  sweeper->read_rows(slots[0], 0, outcome.slots[0]);
  trial.expect_matches_reference(outcome);
  expect_identical(outcome, trial.run(GetParam().make));
}

TEST_P(SweeperConformance, EveryPointwiseOperation) {
  Program program;
  const ValueId a = add(program, Input{0});
  const ValueId b = add(program, Input{1});
  for (int number = 0; number < op_count; ++number) {
    const auto op = static_cast<Op>(number);
    program.outputs.emplace_back(add(program, Pointwise{op, a, is_unary(op) ? a : b}));
  }
  for (const Precision precision : precisions) {
    SweepTrial trial(trial_grid(19, 5), precision, 0, 2);
    trial.initial[0][1] = trial.initial[1][1];
    trial.initial[0][2] = 0;
    trial.initial[0][3] = trial.initial[1][4] = std::numeric_limits<double>::quiet_NaN();
    trial.add_levels(1, program, {});
    trial.expect_matches_reference(trial.run(GetParam().make));
  }
}

TEST_P(SweeperConformance, ExtentsCoverExactlyTheGridAfterTheLastLevel) {
  Program program = samples::heat(samples::five_point());
  program.watched = {*program.outputs[0], 0, add(program, Coordinate{Axis::x}),
                     add(program, Coordinate{Axis::y})};
  for (const Grid& grid : {trial_grid(1, 1), large_grid(true, false)}) {
    SweepTrial trial(grid, Precision::f32, 1);
    trial.add_levels(4, program, {0.2});
    check(trial);
  }
}

TEST_P(SweeperConformance, OneNanAnywhereMakesTheExtentNan) {
  const Program program{.code = {Input{0}, Input{1}}, .outputs = {0, 1}, .watched = {0, 1}};
  const Grid grid = large_grid();
  for (const Precision precision : precisions) {
    for (const std::size_t cell : {std::size_t{0}, grid.cell_count() / 2, grid.cell_count() - 1}) {
      SweepTrial trial(grid, precision, 0, 2);
      trial.initial[0][cell] = -std::numeric_limits<double>::quiet_NaN();
      trial.initial[1][cell] = -std::numeric_limits<double>::infinity();
      trial.add_levels(1, program, {});
      const Outcome outcome = trial.run(GetParam().make);
      trial.expect_matches_reference(outcome, 0);
      EXPECT_TRUE(std::isnan(outcome.extents.at(0).low) && std::isnan(outcome.extents.at(0).high));
    }
  }
}

TEST_P(SweeperConformance, UniformFieldStaysExactlyUniform) {
  const Program program = samples::heat(samples::random_stencil(4, Parity::even, Parity::even));
  SweepTrial trial(trial_grid(13, 11, true, true), Precision::f32, 4);
  std::ranges::fill(trial.initial[0], 293.15F);
  trial.add_levels(5, program, {0.9});
  EXPECT_THAT(trial.run(GetParam().make).slots[0], testing::Each(293.15F));
}

// Reduced-precision arithmetic such as TF32 would miss this by a factor of thousands.
TEST_P(SweeperConformance, LaplacianOfSineOnALargeOffset) {
  constexpr int cells = 24;
  constexpr double h = 2 * std::numbers::pi / cells;
  Program program;
  const ValueId x = add(program, Coordinate{Axis::x});
  const ValueId u =
      add(program, Pointwise{Op::add, add(program, Uniform{0}), add(program, Pointwise{Op::sin, x, x})});
  program.outputs = {add_derivative(program, samples::five_point(), u, 1)};
  for (const Precision precision : precisions) {
    SweepTrial trial({{0, cells, true}, {0, 3}, h}, precision, 1);
    trial.add_levels(1, program, {300, 1 / (h * h)});
    const std::vector<double> lap = trial.run(GetParam().make).slots.at(0);
    // The weights' sizes sum to 8, and each value is rounded by up to half an epsilon of 301.
    const double tolerance = 8 * 301 * epsilon_of(precision) / 2 / (h * h);
    for (int i = 0; i < 3 * cells; ++i) {
      EXPECT_NEAR(lap[i], (2 * std::cos(h) - 2) / (h * h) * std::sin((i % cells + 0.5) * h), tolerance);
    }
  }
}

}  // namespace
}  // namespace equipde
