// Runs that end early because nothing changes any more.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

/// The slowest mode is 2/π · sin(π x) · exp(-π² t) away from u = x.
const Settings slab{"grid.cells=[16,16]",
                    "fields.u.boundary.left.value=0",
                    "fields.u.boundary.right.value=1",
                    "fields.u.exact=x",
                    "time.end=100",
                    "time.steady=1e-8"};

class EveryScheme : public ::testing::TestWithParam<Settings> {};

INSTANTIATE_TEST_SUITE_P(SteadyState, EveryScheme,
                         ::testing::Values(Settings{}, Settings{"time.dt=0.002"},
                                           Settings{"time.scheme=euler"}));

TEST_P(EveryScheme, StopsSoonAfterTheRateFallsBelowTheThreshold) {
  const Solved run(unit_square(slab + GetParam()));
  const double crossing = std::log(2 * M_PI / 1e-8) / (M_PI * M_PI);
  EXPECT_TRUE(run.is_steady());
  EXPECT_GT(run.time(), 0.97 * crossing);
  EXPECT_LT(run.time(), 1.15 * crossing);
  EXPECT_LT(run.max_error(), 1e-8 / (M_PI * M_PI));
}

TEST_P(EveryScheme, StopsAtRoundOffInSinglePrecision) {
  const Solved run(unit_square(slab + GetParam() + Settings{"solver.precision=f32"}));
  EXPECT_LT(run.time(), 3);
  EXPECT_LT(run.max_error(), 1e-4);
}

TEST_P(EveryScheme, StopsAtOnceIfItStartsAtRest) {
  EXPECT_LT(Solved(unit_square(slab + GetParam() + Settings{"fields.u.initial=x"})).time(), 0.01);
}

TEST_P(EveryScheme, WaitsForForcingThatStartsLate) {
  const Solved run(unit_square(slab + GetParam() + Settings{"fields.u.boundary.right.value=(t > 3)"}));
  EXPECT_TRUE(run.is_steady());
  EXPECT_LT(run.max_error(), 1e-8);
}

TEST_P(EveryScheme, IsNotFooledByAPeriodThatMatchesTheFrames) {
  const Solved run(unit_square(slab + GetParam() +
                               Settings{"grid.cells=[4,4]", "fields.u.boundary.right.value=sin(4*pi*t + 1)",
                                        "time.end=40", "time.frames=80"}));
  EXPECT_EQ(run.time(), 40);
}

TEST_P(EveryScheme, DampedWaveComesToRestAndAFreeOneNever) {
  const Settings string = slab + GetParam() + Settings{"grid.cells=[8,8]", "time.end=50"};
  const Solved damped(unit_square(string + Settings{"fields.u.equation=u_tt + 2*u_t = lap(u)"}));
  EXPECT_NEAR(damped.time(), -std::log(1e-8), 5);  // every mode decays as exp(-t)
  EXPECT_LT(damped.max_error(), 1e-8);
  EXPECT_FALSE(
      Solved(unit_square(string + Settings{"fields.u.equation=u_tt = lap(u)", "time.end=10"})).is_steady());
}

}  // namespace
}  // namespace equipde::testing
