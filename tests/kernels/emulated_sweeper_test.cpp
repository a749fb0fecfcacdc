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
  const int before = emulation::launch_count();
  trial.expect_matches_reference(
      trial.run([](const SweeperSetup& setup) { return cuda::make_sweeper(setup); }));
  return emulation::launch_count() - before;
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
