// When the range guard acts, and when it has to stand back.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

/// Every value that the first field takes at the end of any step.
Extent values_on_the_way(Simulation& run, double end) {
  Extent seen;
  run.advance_to(end, [&](double /*time*/) { seen.include(extent_of(run.field(0).values)); });
  return seen;
}

TEST(RangeGuard, WastesFewStepsOnThePlate) {
  const Statistics statistics = Solved(example("plate")).statistics();
  EXPECT_LT(statistics.rejected_steps, statistics.steps / 10);
  EXPECT_LT(statistics.operator_applications, 2.5 * statistics.steps);  // a step has two stages at least
}

TEST(RangeGuard, LeavesSmoothReactionsOnTheWideOperator) {
  for (const Case& smooth :
       {example("allen-cahn", {"grid.cells=[64,64]"}), example("pfhub-7a", {"time.end=1"}),
        example("gray-scott", {"grid.cells=[64,64]", "time.end=100"})})
    EXPECT_EQ(Solved(smooth).statistics().monotone_steps, 0) << smooth.unknowns[0].equation.value;
}

TEST(RangeGuard, LeavesSmoothSourcesOnTheWideOperator) {
  for (const std::string source :
       {"cos(pi*x)", "5 * exp(-40*((x - t)^2 + (y - 0.5)^2))", "1 - u", "sin(30*t) * cos(pi*y)"}) {
    for (const std::string initial : {"0", "cos(pi*x)"}) {
      const Solved run(unit_square(
          {"fields.u.equation=u_t = 0.1*lap(u) + " + source, "fields.u.initial=" + initial, "time.end=1"}));
      EXPECT_EQ(run.statistics().monotone_steps, 0) << source << " from " << initial;
    }
  }
}

TEST(RangeGuard, SmoothsAJumpInAReactingFieldAndThenStandsBack) {
  Simulation run(example("allen-cahn", {"grid.cells=[64,64]", "fields.u.initial=sign(0.6 - hypot(x, y))"}));
  EXPECT_LT(values_on_the_way(run, 2).magnitude(), 1 + 2e-6);  // until 2 h² / κ
  run.advance_to(10);
  const std::int64_t early = run.statistics().monotone_steps;
  EXPECT_GT(early, 0);
  run.advance_to(100);
  EXPECT_EQ(run.statistics().monotone_steps, early);
}

TEST(RangeGuard, ConvectionHeatsToTheAmbientWithoutRinging) {
  for (const std::string gradient :
       {"-1000 * (u - 400)", "-1e-6 * (u^4 - 400^4)", "-1000 * (u - 400 + 50*y*exp(-t*10))"}) {
    Simulation run(
        unit_square({"fields.u.initial=300", "fields.u.boundary.left.gradient=" + gradient, "time.end=8"}));
    const Extent seen = values_on_the_way(run, 8);
    EXPECT_GT(seen.low, 300 - 1e-4) << gradient;
    EXPECT_LT(seen.high, 400 + 1e-3) << gradient;
    EXPECT_NEAR(mean_of(run.field(0)), 400, 1e-3) << gradient;
  }
}

TEST(RangeGuard, AmbientValueBoundsTheRingingOfAHotWall) {
  Simulation run(unit_square({"fields.u.initial=20", "fields.u.boundary.left.value=100",
                              "fields.u.boundary.right.gradient=-1000 * (u - 19.9)"}));
  EXPECT_GT(values_on_the_way(run, 0.01).low, 19.9 - 1e-4);
}

}  // namespace
}  // namespace equipde::testing
