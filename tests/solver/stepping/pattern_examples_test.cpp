// The examples of waves, phase fields and patterns, against mathematics and published figures.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

/// Runs through the frames, and expects the integral to fall at each.
void expect_falling(Simulation& run, const Case& problem, int integral) {
  double last = run.integral(integral);
  for (const double frame : problem.time.frames) {
    run.advance_to(frame);
    const double now = run.integral(integral);
    ASSERT_LT(now, last) << "at t = " << frame;
    last = now;
  }
}

TEST(WaveExample, FollowsItsModesAndKeepsItsEnergy) {
  const Solved run(example("wave"));
  EXPECT_LT(run.error(0)->relative_l2, 1e-3);
  // A mode of amplitude a and frequency ω holds (a ω)² / 8.
  EXPECT_NEAR(run.integral(0) / (M_PI * M_PI * (2 + 25.0 / 4 + 169.0 / 16) / 8), 1, 1e-4);
}

TEST(CahnHilliardExample, SeparatesWithFallingEnergy) {
  const Case problem = example("cahn-hilliard", {"time.frames=200"});
  Simulation run(problem);
  const double mass = run.integral(0);
  expect_falling(run, problem, 1);
  EXPECT_NEAR(run.integral(0) / mass, 1, 1e-13);
  EXPECT_NEAR(extent_of(run.field(0).values).width(), 2, 0.1);
}

TEST(CahnHilliardExample, FlatInterfaceHasItsKnownTension) {
  const Solved run(
      example("cahn-hilliard", {"fields.c.initial=tanh(x - 32)", "grid.y=[0,4]", "grid.cells=[64,4]"}));
  EXPECT_NEAR(run.integral(1) / 4, 2 * std::sqrt(2.0) / 3, 1e-3);
}

TEST(CahnHilliardExample, KeepsItsMassAndLosesEnergyOverAHundredThousandSteps) {
  for (const std::string scheme : {"euler", "auto"}) {
    const Case problem =
        example("cahn-hilliard", {"grid.x=[0,24]", "grid.y=[0,24]", "grid.cells=[24,24]", "time.end=100",
                                  "time.dt=0.001", "time.frames=1000", "time.scheme=" + scheme});
    Simulation run(problem);
    const double mass = run.integral(0);
    expect_falling(run, problem, 1);
    EXPECT_EQ(run.statistics().steps, 100000);
    EXPECT_NEAR(run.integral(0) / mass, 1, 1e-13) << scheme;
  }
}

TEST(GrayScottExample, SpotsMultiplyAndObeyTheBalanceOfMatter) {
  const Case problem = example("gray-scott", {"grid.cells=[64,64]", "time.end=1000", "time.frames=500"});
  Simulation run(problem);
  const double seed = run.integral(1);
  // The reaction and diffusion cancel in the sum of the two totals, which leaves the feed and the removal.
  const auto inflow = [&] { return 0.03 * (1 - run.integral(0)) - (0.03 + 0.062) * run.integral(1); };
  double expected = run.integral(0) + run.integral(1);
  for (const double frame : problem.time.frames) {
    const double before = inflow();
    run.advance_to(frame);
    expected += before + inflow();
  }
  EXPECT_NEAR(run.integral(0) + run.integral(1), expected, 1e-5);
  EXPECT_GT(run.integral(1), 4 * seed);
}

TEST(GrayScottExample, SmallDisturbanceFollowsTheLinearTheory) {
  // About u = 1, v = 0 the fields decouple.
  const Solved run(example(
      "gray-scott", {"fields.u.initial=1 + 1e-3*cos(10*pi*x)", "fields.v.initial=1e-6*cos(10*pi*y)",
                     "fields.u.exact=1 + 1e-3*cos(10*pi*x) * exp(-(0.03 + 2e-3*pi^2)*t)",
                     "fields.v.exact=1e-6*cos(10*pi*y) * exp(-(0.092 + 1e-3*pi^2)*t)", "time.end=10"}));
  EXPECT_LT(run.error(0)->max, 1e-3 * 1e-3);
  EXPECT_LT(run.error(1)->relative_l2, 1e-3);
}

TEST(SwiftHohenbergExample, RollsGrowToTheirKnownAmplitude) {
  const Case problem = example("swift-hohenberg");
  Simulation run(problem);
  expect_falling(run, problem, 0);
  // Straight rolls of amplitude sqrt(4 r / 3) have the energy -r² / 6 per area; defects cost a little.
  const double straight = -0.2 * 0.2 / 6 * 400 * M_PI * M_PI;
  EXPECT_NEAR(run.integral(0) / straight, 0.93, 0.07);
  const Solved rolls(
      example("swift-hohenberg", {"fields.u.initial=0.01*cos(0.6*x + 0.8*y)", "time.end=100"}));
  EXPECT_NEAR(rolls.integral(0) / straight, 1, 2e-3);
}

TEST(KpzExample, WithoutNoiseFollowsTheColeHopfSolution) {
  // exp(λ h / (2 ν)) obeys the heat equation.
  const std::string solution = "2 * log(1 + 0.9 * sin(pi*x/16) * cos(pi*y/16) * exp(-2*(pi/16)^2*t))";
  const Solved run(
      example("kpz", {"parameters.strength=0", "grid.x=[0,32]", "grid.y=[0,32]", "grid.cells=[64,64]",
                      "fields.h.initial=" + solution, "fields.h.exact=" + solution, "time.end=10"}));
  EXPECT_LT(run.max_error(), 2e-4);
}

TEST(KpzExample, RoughensAndRisesAsTheLinearTheoryPredicts) {
  // With the five-point stencil, a mode that decays at the rate λ has the variance σ² (1 - exp(-2 λ t)) / (2
  // λ).
  const double end = 20;
  double variance = 0;
  double rise = 0;
  for (int i = 0; i < 128; ++i) {
    for (int j = i == 0 ? 1 : 0; j < 128; ++j) {
      const double kx = 2 * M_PI * i / 128;
      const double ky = 2 * M_PI * j / 128;
      const double twice_rate = 2 * (4 - 2 * std::cos(kx) - 2 * std::cos(ky));
      const double settling = -std::expm1(-twice_rate * end) / twice_rate;
      variance += 0.25 * settling;
      rise += 0.5 * (std::pow(std::sin(kx), 2) + std::pow(std::sin(ky), 2)) * 0.25 * (end - settling) /
              twice_rate;
    }
  }
  const Solved run(example("kpz", {"solver.operator=fd2", "time.end=20"}));
  EXPECT_NEAR(run.integral(0) / rise, 1, 0.15);  // the mean height also walks at random, by 4% of the rise
  EXPECT_NEAR((run.integral(1) - std::pow(run.integral(0) / 128, 2)) / variance, 1, 0.12);
}

/// The benchmark's score; the domain's area is 1/2.
double pfhub_score(const Settings& settings) {
  return std::sqrt(0.5) * Solved(example("pfhub-7a", settings)).error(0)->rms;
}

TEST(PfhubExample, BeatsThePublishedFivePointErrors) {
  EXPECT_LT(pfhub_score({}), 7.81e-3 / 3);
  EXPECT_LT(pfhub_score({"grid.cells=[200,100]"}), 1.53e-3 / 30);
}

}  // namespace
}  // namespace equipde::testing
