// What whole runs ask of a GPU once they are under way, counted by the emulated runtime.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <tuple>

#include "solver/case_file.hpp"
#include "solver/simulation.hpp"

namespace equipde {
namespace {

constexpr int side = 24;

/// A grid that fits one tile, so that all consecutive levels of a program are one launch.
Case heat(const std::string& time) {
  return parse_case("time = { end = 100, frames = 1, " + time + R"toml( }
    grid = { x = [0, 24], y = [0, 24], cells = [24, 24] }
    solver = { operator = "fd2" }
    integrals = { energy = "u^2" }
    [fields.u]
    equation = "u_t = lap(u)"
    initial = "cos(pi * x / 8) * sin(pi * y / 24)"
    boundary = { top = { value = 0 }, bottom = { value = 0 } }
  )toml");
}

TEST(CudaTraffic, EulerStepsQueueUpWithoutWaiting) {
  const Case problem = heat("scheme = 'euler', dt = 0.125");
  Simulation simulation(problem, Device::cuda);
  simulation.advance_to(1);
  constexpr int steps = 64;
  const emulation::Traffic traffic = emulation::traffic_of([&] { simulation.advance_to(1 + steps * 0.125); });
  EXPECT_LE(traffic.launches, 2);  // The steps, and the check that they stayed finite.
  EXPECT_LE(traffic.waits, 3);
  EXPECT_LE(traffic.bytes_up, 32 * steps);
  EXPECT_LE(traffic.bytes_down, 64);
}

TEST(CudaTraffic, ControlledStepTakesThreeLaunchesAndDownloadsOnlyItsExtents) {
  const Case problem = heat("tolerance = 1e-4");
  Simulation simulation(problem, Device::cuda);
  simulation.advance_to(1);
  const auto attempts = [&] {
    return simulation.statistics().steps + simulation.statistics().rejected_steps;
  };
  const auto before = attempts();
  const auto stages_before = simulation.statistics().operator_applications;
  const emulation::Traffic traffic = emulation::traffic_of([&] { simulation.advance_to(6); });
  const auto steps = attempts() - before;
  ASSERT_GE(steps, 3);
  EXPECT_LE(traffic.launches, 3 * steps);  // The first stage, the others, and the error.
  EXPECT_LE(traffic.waits, 3 * steps);     // One copy each way, and the work between.
  EXPECT_LE(traffic.bytes_up, 128 * (steps + simulation.statistics().operator_applications - stages_before));
  EXPECT_LE(traffic.bytes_down, 128 * steps);
}

TEST(CudaTraffic, IntegralDownloadsOneNumberForEachRow) {
  const Case problem = heat("tolerance = 1e-4");
  Simulation simulation(problem, Device::cuda);
  const emulation::Traffic traffic = emulation::traffic_of([&] { std::ignore = simulation.integral(0); });
  EXPECT_EQ(traffic.bytes_down, side * sizeof(double));
}

}  // namespace
}  // namespace equipde
