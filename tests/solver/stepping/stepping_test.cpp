// Step sizes, error control and divergence.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <utility>

#include "solver/stepping/chebyshev_stages.hpp"
#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

const Settings cooling_mode{"fields.u.initial=cos(pi*x)*cos(pi*y)",
                            "fields.u.exact=cos(pi*x)*cos(pi*y)*exp(-2*pi^2*t)"};

/// What one step multiplies u by for u' = z u / dt.
double amplification(const std::vector<ChebyshevStage>& stages, double z) {
  double before_last = 1;
  double last = 1;
  for (const ChebyshevStage& stage : stages) {
    const double next = 1 + stage.last * (last - 1) + stage.before_last * (before_last - 1) +
                        z * (stage.rate * last + stage.first_rate);
    before_last = std::exchange(last, next);
  }
  return last;
}

TEST(ChebyshevStages, AreSecondOrderAndStableUpToTheirLimit) {
  for (const int count : {2, 3, 4, 5, 10, 33, 1000}) {
    const auto stages = chebyshev_stages(count);
    EXPECT_NEAR(stages.back().time, 1, 1e-9);
    EXPECT_NEAR(amplification(stages, -0.01), std::exp(-0.01), 0.01 * 0.01 * 0.01 / 6) << count;
    for (int k = 1; k <= 2000; ++k)
      ASSERT_LT(std::abs(amplification(stages, -chebyshev_limit(count) * k / 2000)), 1) << count;
    EXPECT_EQ(chebyshev_stages_for(chebyshev_limit(count) * 0.9999), count);
  }
}

TEST(Stepping, FixedStepsLandOnFramesWithoutASliver) {
  for (const std::string scheme : {"euler", "auto"}) {
    const Settings clock{"fields.u.equation=u_t = 1", "grid.cells=[2,2]", "time.scheme=" + scheme};
    const Solved many(unit_square(clock + Settings{"time.dt=0.001", "time.frames=30", "time.end=3"}));
    EXPECT_EQ(many.time(), 3);
    EXPECT_EQ(many.statistics().steps, 3000);
    const Solved few(unit_square(clock + Settings{"time.dt=0.3", "time.frames=1", "time.end=1"}));
    EXPECT_EQ(few.time(), 1);
    EXPECT_EQ(few.statistics().steps, 4);
    EXPECT_NEAR(few.field(0).at(0, 0), 1, 1e-15);
  }
}

TEST(Stepping, EulerIsThePapersUpdateWithTheCertifiedStep) {
  const Solved run(unit_square(
      cooling_mode + Settings{"solver.operator=fd2", "time.scheme=euler", "time.end=0.1", "time.frames=1"}));
  const double steps = std::ceil(0.1 / (0.9 * 2 / (8.0 * 32 * 32)));
  EXPECT_EQ(run.statistics().steps, steps);
  const double eigenvalue = -8 * std::pow(32 * std::sin(M_PI / 64), 2);
  EXPECT_NEAR(run.field(0).at(0, 0),
              std::pow(std::cos(M_PI / 64), 2) * std::pow(1 + 0.1 / steps * eigenvalue, steps), 1e-14);
}

TEST(Stepping, AutoErrorFollowsTheTolerance) {
  double looser = 1;
  for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
    const Solved run(unit_square(cooling_mode + Settings{"time.end=0.1", "time.frames=1",
                                                         fmt::format("time.tolerance={}", tolerance)}));
    EXPECT_LT(run.max_error(), 2 * tolerance * run.statistics().steps);  // the range is 2
    EXPECT_LT(run.max_error(), looser / 10);
    looser = run.max_error();
  }
}

TEST(Stepping, AutoIsFarCheaperThanEulerOnLongRuns) {
  const Solved run(example("plate", {"grid.cells=[128,128]", "time.end=1"}));
  const double fewest_euler_steps = 128 * 128 * run.used_operator().certificate.lap_radius / 2;
  EXPECT_LT(run.statistics().operator_applications, fewest_euler_steps / 10);
  EXPECT_LT(run.error(0)->relative_l2, 1e-3);
}

TEST(Stepping, AutoTakesTheSameStepsInKelvin) {
  const Solved celsius(example("plate"));
  const Solved kelvin(example("plate", {"fields.u.initial=273", "fields.u.boundary.all.value=273",
                                        "fields.u.boundary.top.value=373"}));
  EXPECT_EQ(kelvin.statistics().steps, celsius.statistics().steps);
  EXPECT_NEAR(kelvin.field(0).at(14, 25) - 273, celsius.field(0).at(14, 25), 1e-8);
}

TEST(Stepping, AutoFollowsForcingThatStartsFromRest) {
  const std::vector<std::pair<std::string, double>> sources_and_integrals{
      {"t^2", 1.0 / 3},
      {"(t > 0.55)", 0.45},
      {"sin(20*pi*t)^2", 0.5},
      {"exp(-((t - 0.75)/0.01)^2)", 0.01 * std::sqrt(M_PI)}};
  for (const auto& [source, integral] : sources_and_integrals) {
    const Solved run(
        unit_square({"fields.u.equation=u_t = lap(u) + " + source, "grid.cells=[8,8]", "time.end=1"}));
    EXPECT_NEAR(mean_of(run.field(0)), integral, 1e-3 * integral) << source;
  }
}

TEST(Stepping, EulerShortensItsStepAsTheEquationStiffens) {
  const Solved run(unit_square({"fields.u.equation=u_t = 1000*t*lap(u)", "fields.u.initial=(x < 0.5)",
                                "time.scheme=euler", "time.end=0.1", "time.frames=1"}));
  EXPECT_NEAR(extent_of(run.field(0).values).magnitude(), 0.5, 1e-6);
}

TEST(Stepping, SinglePrecisionTakesLongStepsWithinItsTolerance) {
  const Settings plate{"grid.cells=[64,64]", "time.end=0.2"};
  const Solved f32(example("plate", plate + Settings{"solver.precision=f32"}));
  const Solved f64(example("plate", plate));
  const Solved converged(example("plate", plate + Settings{"time.tolerance=1e-8"}));
  EXPECT_LT(f32.statistics().operator_applications, 1.2 * f64.statistics().operator_applications);
  // Round-off adds about twice the tolerance to what a step is allowed.
  EXPECT_LT(largest_difference(f32.field(0), converged.field(0)),
            3 * largest_difference(f64.field(0), converged.field(0)));
}

TEST(Stepping, RoundOffAtTheEdgeOfTheRangeDoesNotShortenSteps) {
  const Solved run(unit_square({"fields.u.initial=273", "fields.u.boundary.all.value=293",
                                "fields.u.exact=293", "solver.precision=f32", "time.end=100"}));
  EXPECT_LT(run.statistics().steps, 300);
  EXPECT_LT(run.max_error(), 1e-5 * 293);
}

/// The time in the message with which the run diverges; the message must name the field.
double time_of_divergence(const std::string& field, const Settings& settings) {
  try {
    const Solved run(unit_square(settings));
  } catch (const Diverged& error) {
    const std::string message = error.what();
    EXPECT_THAT(message, ::testing::StartsWith("field \"" + field + "\" diverged at t = "));
    return std::stod(message.substr(message.find("= ") + 2));
  }
  return NAN;
}

TEST(Stepping, BlowUpNamesTheFieldAndTheTimeUnderEveryScheme) {
  const Settings pair{"fields.u.equation=u_t = 0", "fields.v.equation=v_t = v^2", "fields.v.initial=1",
                      "grid.cells=[4,4]", "time.end=2"};
  for (const std::string precision : {"f64", "f32"}) {
    for (const Settings& scheme :
         {Settings{}, Settings{"time.dt=0.01"}, Settings{"time.dt=0.1"}, Settings{"time.steady=1e-8"},
          Settings{"time.scheme=euler"}, Settings{"time.scheme=euler", "time.dt=0.001"},
          Settings{"fields.v.equation=v_t = v^2 + 1e-6*noise()"}}) {
      EXPECT_NEAR(time_of_divergence("v", pair + scheme + Settings{"solver.precision=" + precision}), 1, 0.05)
          << precision << ::testing::PrintToString(scheme);
    }
  }
  // So coarse a step reaches only 5e5 by the end.
  EXPECT_LT(time_of_divergence("v", pair + Settings{"time.scheme=euler", "time.dt=0.2"}), 2);
}

TEST(Stepping, WaveThatBlowsUpStopsAtItsPole) {
  for (const std::string scheme : {"auto", "euler"}) {  // u = 1 / (1 - t)^2
    EXPECT_NEAR(time_of_divergence(
                    "u", {"fields.u.equation=u_tt = lap(u) + 6*u^2", "fields.u.initial=1",
                          "fields.u.initial_t=2", "grid.cells=[4,4]", "time.end=2", "time.scheme=" + scheme}),
                1, 0.02)
        << scheme;
  }
}

TEST(Stepping, AutoStopsWhereTheSolutionCeasesToExist) {  // u = sqrt(1 - 2 t)
  EXPECT_NEAR(time_of_divergence("u", {"fields.u.equation=u_t = -1/u", "fields.u.initial=1",
                                       "grid.cells=[2,2]", "time.end=2"}),
              0.5, 0.01);
}

TEST(Stepping, EulerFindsTheStepThatOverflowed) {
  // 2^1024 is the first power of two that is not a double.
  EXPECT_EQ(time_of_divergence("u", {"fields.u.equation=u_t = u", "fields.u.initial=1", "time.scheme=euler",
                                     "time.dt=1", "time.end=4000", "time.frames=1"}),
            1024);
}

TEST(Stepping, EverySchemeStopsWhenTheRateIsUndefined) {
  for (const Settings& scheme : {Settings{}, Settings{"time.dt=0.01"}, Settings{"time.scheme=euler"},
                                 Settings{"time.scheme=euler", "time.dt=0.01"}}) {
    Simulation run(unit_square(scheme + Settings{"fields.u.equation=u_t = sqrt(0.5 - t)", "time.end=1"}));
    EXPECT_THROW(
        {
          run.advance_to(0.75);
          run.advance_to(1);
        },
        Diverged);
  }
}

}  // namespace
}  // namespace equipde::testing
