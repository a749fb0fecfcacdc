// The CUDA sweeper's host code and generated kernels, run on the CPU under emulation.
#include <cuda_runtime.h>

#include "kernels/cuda/sweeper.hpp"
#include "tests/kernels/sweeper_conformance.hpp"
#include "tests/support/sample_programs.hpp"

namespace equipde {
namespace {

/// Three warps divide few bands evenly, and cost the sanitizers less than eight.
std::unique_ptr<Sweeper> make_emulated(const SweeperSetup& setup) {
  return cuda::make_sweeper(setup, {.warps = 3});
}

INSTANTIATE_TEST_SUITE_P(Emulated, SweeperConformance,
                         testing::Values(Backend{"Cuda", make_emulated, 131, 35}),
                         testing::PrintToStringParamName());

int launches_for(const SweepTrial& trial) {
  const auto make = [](const SweeperSetup& setup) { return cuda::make_sweeper(setup); };
  return emulation::traffic_of([&] { trial.expect_matches_reference(trial.run(make)); }).launches;
}

TEST(EmulatedSweeper, SmallGridTakesOneLaunchAndALargerOneEightLevelsEach) {
  const Program program = samples::heat(samples::five_point());
  SweepTrial small(trial_grid(29, 29), Precision::f64, 1);
  small.add_levels(40, program, {0.2});
  EXPECT_EQ(launches_for(small), 1);

  SweepTrial large(trial_grid(225, 17), Precision::f32, 1);
  large.add_levels(16, program, {0.2});
  EXPECT_EQ(launches_for(large), 2);
}

/// A sweeper whose slot 0 holds the trial's.
struct Started {
  explicit Started(const SweepTrial& trial)
      : sweeper(make_emulated(trial.setup)), slots{sweeper->make_plane()} {
    sweeper->write_rows(slots[0], 0, trial.initial[0]);
  }

  std::unique_ptr<Sweeper> sweeper;
  Slots slots;
};

TEST(EmulatedSweeper, OnlyTheFirstCallSendsWallsAndCurves) {
  Program program = samples::tabulated_heat();
  program.curves = {samples::sine_curve(1000)};
  SweepTrial trial(trial_grid(9, 9), Precision::f64, 2);
  trial.add_levels(4, program, {0.2});
  Started run(trial);
  const auto advance = [&] { run.sweeper->advance(run.slots, trial.levels); };
  EXPECT_GT(emulation::traffic_of(advance).bytes_up, 1000 * sizeof(double));
  const emulation::Traffic later = emulation::traffic_of(advance);
  EXPECT_EQ(later.bytes_up, 4 * (sizeof(cuda::PassLevel) + sizeof(double)));
  EXPECT_EQ(later.bytes_down, 0);
  EXPECT_EQ(later.waits, 2);
  EXPECT_EQ(later.allocations, 0);
}

TEST(EmulatedSweeper, SummingDownloadsOnlyTheSums) {
  const Started run(SweepTrial(trial_grid(100, 7), Precision::f64, 0));
  std::array<double, 7> sums{};
  const emulation::Traffic traffic =
      emulation::traffic_of([&] { run.sweeper->sum_rows(run.slots[0], 0, sums); });
  EXPECT_EQ(traffic.launches, 1);
  EXPECT_EQ(traffic.waits, 1);
  EXPECT_EQ(traffic.bytes_up + traffic.bytes_down, sizeof sums);
}

TEST(EmulatedSweeper, TileShapeDoesNotChangeTheBits) {
  const Program program = samples::heat(samples::smoothing(3));
  SweepTrial trial(trial_grid(117, 9, true), Precision::f64, 3);
  trial.add_levels(2, program, {0.9});
  const Outcome expected = trial.run(make_emulated);
  for (const cuda::TileShape shape : {cuda::TileShape{1, 13, 1}, {2, 7, 2}, {4, 16, 3}}) {
    const auto make = [&](const SweeperSetup& setup) { return cuda::make_sweeper(setup, shape); };
    expect_identical(trial.run(make, 2), expected);
  }
}

TEST(EmulatedSweeper, SpilledTilesTakeTurnsOnTheBlocksAndGiveTheSameBits) {
  const Program program = samples::heat(samples::five_point());
  SweepTrial trial(trial_grid(33, 71, true), Precision::f64, 1);  // 142 tiles on 132 multiprocessors
  trial.add_levels(2, program, {0.2});
  const auto make = [](const SweeperSetup& setup) { return cuda::make_sweeper(setup, {1, 3, 2, true}); };
  expect_identical(trial.run(make), trial.run(make_emulated));
}

TEST(EmulatedSweeper, FarWallsFallAnywhereInATile) {
  const Program program = samples::heat(samples::smoothing(3));
  const auto make = [](const SweeperSetup& setup) { return cuda::make_sweeper(setup, {1, 15, 1}); };
  for (int extra = 0; extra < 20; ++extra) {  // At depth 2, a tile owns 20 by 3 cells.
    SCOPED_TRACE(extra);
    SweepTrial trial(trial_grid(21 + extra, 1 + extra % 10), Precision::f64, 3);
    trial.add_levels(2, program, {0.9});
    trial.expect_matches_reference(trial.run(make, 2));
  }
}

}  // namespace
}  // namespace equipde
