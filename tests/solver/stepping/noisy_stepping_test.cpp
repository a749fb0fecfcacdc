// Steps with noise, against the statistics of equations that can be solved. Each tolerance on a mean over
// cells is about four standard errors.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <omp.h>

#include <cmath>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

/// Cells of unit width; the integrals are the means of u and u².
Case unit_cells(const Settings& settings) {
  return unit_square(Settings{"grid.x=[0,64]", "grid.y=[0,64]", "grid.cells=[64,64]",
                              R"(grid.periodic=["x","y"])", "integrals.mean=u/4096",
                              "integrals.square=u^2/4096"} +
                     settings);
}

TEST(NoisySteps, VarianceGrowsAsTimeOverCellArea) {
  for (const std::string scheme : {"auto", "euler"}) {
    for (const int cells : {32, 64}) {
      const Solved run(unit_square({"fields.u.equation=u_t = noise()", "integrals.square=u^2", "time.end=2",
                                    "time.scheme=" + scheme, fmt::format("grid.cells=[{0},{0}]", cells)}));
      EXPECT_NEAR(run.integral(0) / (2.0 * cells * cells), 1, 4 * std::sqrt(2.0) / cells) << scheme;
    }
  }
}

TEST(NoisySteps, SeedRepeatsTheRunWhateverTheThreadCount) {
  const int threads = omp_get_max_threads();
  const Settings noisy{"fields.u.equation=u_t = lap(u) + noise()", "grid.cells=[150,150]", "time.end=1e-4",
                       "time.dt=5e-6"};
  omp_set_num_threads(1);
  const Field alone = Solved(unit_square(noisy)).field(0);
  omp_set_num_threads(3);
  EXPECT_EQ(largest_difference(Solved(unit_square(noisy)).field(0), alone), 0);
  EXPECT_GT(largest_difference(Solved(unit_square(noisy + Settings{"solver.seed=1"})).field(0), alone), 1);
  omp_set_num_threads(threads);
}

TEST(NoisySteps, DefaultStepGivesTheVarianceOfTheShortestWaves) {
  // A mode that decays at the rate λ settles at the variance 1 / (2 λ), so the mean of λ u² is 1/2.
  const Solved run(unit_cells(
      {"fields.u.equation=u_t = lap(u) + noise()", "integrals.mean=-u*lap(u)/4096", "time.end=80"}));
  EXPECT_NEAR(run.integral(0), 0.5, 0.5 * 4 * std::sqrt(2.0) / 64);
}

TEST(NoisySteps, MultiplicativeNoiseIsItos) {
  for (const std::string scheme : {"auto", "euler"}) {  // Stratonovich's mean would be exp(1/8)
    const Solved run(unit_cells({"fields.u.equation=u_t = 0.5 * u * noise()", "fields.u.initial=1",
                                 "time.end=1", "time.scheme=" + scheme}));
    EXPECT_NEAR(run.integral(0), 1, 4 * std::sqrt(std::exp(0.25) - 1) / 64) << scheme;
  }
}

TEST(NoisySteps, DampedWaveReachesEquipartition) {
  const Solved run(unit_cells(
      {"fields.u.equation=u_tt + 0.5*u_t = lap(u) + noise()", "integrals.mean=u_t^2/4096", "time.end=30"}));
  EXPECT_NEAR(run.integral(0), 1, 4 * std::sqrt(2.0) / 64);
}

}  // namespace
}  // namespace equipde::testing
