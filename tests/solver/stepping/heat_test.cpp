// The heat equation against its exact solutions and its conservation laws.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <cmath>

#include "tests/solver/solving.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

/// Each operator with its order of accuracy.
class EveryOperator : public ::testing::TestWithParam<std::pair<std::string, int>> {
 protected:
  static Case square(const Settings& settings) {
    return unit_square(Settings{"solver.operator=" + GetParam().first} + settings);
  }
};

INSTANTIATE_TEST_SUITE_P(Heat, EveryOperator,
                         ::testing::Values(std::pair{"learned", 4}, std::pair{"learned-3x3", 2},
                                           std::pair{"fd2", 2}, std::pair{"fd4", 4}, std::pair{"fd6", 6},
                                           std::pair{"fd8", 8}, std::pair{"iso2", 2}, std::pair{"iso4", 4}),
                         [](const auto& info) {
                           return info.param.first == "learned-3x3" ? "learned3x3" : info.param.first;
                         });

TEST_P(EveryOperator, UnstableStepIsRefusedWithOneThatWorks) {
  const Settings unit_cells{"grid.x=[0,32]", "grid.y=[0,32]", "time.scheme=euler", "time.end=1000",
                            "fields.u.initial=sin(x*x*y)"};
  const std::string message =
      refusal_of([&] { const Simulation simulation(square(unit_cells + Settings{"time.dt=10"})); });
  ASSERT_THAT(message, HasSubstr("use at most "));
  const double suggested = std::stod(message.substr(message.find("at most ") + 8));
  const double limit = 2 / load_operator(GetParam().first).certificate.lap_radius;
  EXPECT_NEAR(suggested, limit, 0.01 * limit);
  const Solved run(square(unit_cells + Settings{fmt::format("time.dt={}", suggested)}));
  EXPECT_LT(extent_of(run.field(0).values).magnitude(), 1);
}

TEST_P(EveryOperator, CheckerboardDecays) {
  for (const std::string scheme : {"euler", "auto"}) {
    for (const std::string precision : {"f32", "f64"}) {
      const Solved run(square({"fields.u.initial=sin(32*pi*x) * sin(32*pi*y)", R"(grid.periodic=["x","y"])",
                               "time.end=0.03", "time.scheme=" + scheme, "solver.precision=" + precision}));
      EXPECT_LT(extent_of(run.field(0).values).magnitude(), 1e-4) << scheme << precision;
    }
  }
}

TEST_P(EveryOperator, WallGradientRaisesTheMeanAtItsExactRate) {
  for (const std::string wall : {"left", "right", "bottom", "top"}) {
    const Solved run(square(
        {"fields.u.equation=u_t = 0.5*lap(u)", "fields.u.boundary." + wall + ".gradient=0.5", "time.end=2"}));
    EXPECT_NEAR(mean_of(run.field(0)), 0.5, 1e-11) << wall;
  }
}

TEST_P(EveryOperator, InsulatedBoxConservesHeat) {
  const auto drift = [](const Settings& settings) {
    const Case problem = square(settings + Settings{"fields.u.initial=300 + 100*(x + y*y < 0.5)"});
    return std::abs(mean_of(Solved(problem).field(0)) / mean_of(Simulation(problem).field(0)) - 1);
  };
  EXPECT_LT(drift({"time.scheme=euler", "time.end=1"}), 1e-14);
  EXPECT_LT(drift({"time.end=1"}), 3e-14);
  // Steps of 1000 stages magnify a cell's rounding up to a millionfold.
  EXPECT_LT(drift({"time.end=1000"}), 1e-12);
}

/// The order at which the error falls from 32 to 64 and to 128 cells.
void expect_order(const Settings& settings, double order) {
  double coarser = 0;
  for (const int cells : {32, 64, 128}) {
    const double error =
        Solved(unit_square(settings + Settings{fmt::format("grid.cells=[{0},{0}]", cells)})).max_error();
    if (coarser > 0) {
      EXPECT_NEAR(std::log2(coarser / error), order, 0.5)
          << cells << " cells: " << coarser << " to " << error;
    }
    coarser = error;
  }
}

/// One period of sin x · cos 2y against 50 Euler steps of its exact decay, so the error in space stands
/// alone.
Settings one_mode(const std::string& op) {
  return {"solver.operator=" + op,
          "grid.x=[0,6.283185307179586]",
          "grid.y=[0,6.283185307179586]",
          "fields.u.initial=sin(x)*cos(2*y)",
          "fields.u.exact=sin(x)*cos(2*y)*(1 - 5*2e-4)^50",
          "time.scheme=euler",
          "time.end=0.01",
          "time.dt=2e-4",
          "time.frames=1"};
}

TEST_P(EveryOperator, ConvergesAtItsOrderWhenPeriodic) {
  expect_order(one_mode(GetParam().first) + Settings{R"(grid.periodic=["x","y"])"}, GetParam().second);
}

TEST_P(EveryOperator, ConvergesAtItsOrderBetweenColdAndInsulatedWalls) {
  expect_order(one_mode(GetParam().first) +
                   Settings{"fields.u.boundary.left.value=0", "fields.u.boundary.right.value=0"},
               GetParam().second);
}

TEST(Heat, WallsThatVaryInSpaceAndTimeAreSecondOrder) {
  const std::string solution = "sin(x + 0.3)*cos(2*y + 0.5)*exp(-5*t)";
  const Settings common{"fields.u.initial=" + solution, "fields.u.exact=" + solution, "time.end=0.05",
                        "time.tolerance=1e-9"};
  expect_order(common + Settings{"fields.u.boundary.all.value=" + solution}, 2);
  expect_order(common + Settings{"fields.u.boundary.all.value=" + solution,
                                 "fields.u.boundary.right.gradient=cos(x + 0.3)*cos(2*y + 0.5)*exp(-5*t)",
                                 "fields.u.boundary.top.gradient=-2*sin(x + 0.3)*sin(2*y + 0.5)*exp(-5*t)"},
               2);
}

TEST_P(EveryOperator, BilinearFieldIsSteadyOnAnyGridCornersIncluded) {
  for (const int cells : {1, 2, 3, 7}) {
    const Solved run(
        square({fmt::format("grid.cells=[{},{}]", cells, 2 * cells), "grid.y=[0,2]",
                "fields.u.initial=x*y + x", "fields.u.exact=x*y + x", "fields.u.boundary.all.value=x*y + x",
                "fields.u.boundary.right.gradient=y + 1", "time.scheme=euler", "time.end=1"}));
    EXPECT_LT(run.max_error(), 1e-13) << cells;
  }
}

TEST_P(EveryOperator, TurnedCaseGivesTheTurnedResult) {
  // The second case is the first turned a quarter to the left: (x, y) -> (-y, x).
  for (const std::string scheme : {"euler", "auto"}) {
    const Field first =
        Solved(square({"time.scheme=" + scheme, "grid.y=[0,0.625]", "grid.cells=[24,15]",
                       "fields.u.initial=sin(5*x + y*y)", "fields.u.boundary.left.value=2 + y*t",
                       "fields.u.boundary.bottom.value=cos(3*x)", "fields.u.boundary.top.gradient=x*x",
                       "fields.u.boundary.right.gradient=y"}))
            .field(0);
    const Field turned =
        Solved(square({"time.scheme=" + scheme, "grid.x=[-0.625,0]", "grid.cells=[15,24]",
                       "fields.u.initial=sin(5*y + x*x)", "fields.u.boundary.bottom.value=2 - x*t",
                       "fields.u.boundary.right.value=cos(3*y)", "fields.u.boundary.left.gradient=y*y",
                       "fields.u.boundary.top.gradient=-x"}))
            .field(0);
    for (int y = 0; y < 15; ++y) {
      for (int x = 0; x < 24; ++x) ASSERT_NEAR(turned.at(14 - y, x), first.at(x, y), 1e-12) << scheme;
    }
  }
}

TEST_P(EveryOperator, HotPlateStaysWithinItsRangeAtEveryStep) {
  for (const std::string precision : {"f64", "f32"}) {
    Simulation plate(
        example("plate", {"solver.operator=" + GetParam().first, "solver.precision=" + precision}));
    Extent seen;
    for (const double frame : {1e-7, 1e-5, 1e-3, 1e-2, 1.0}) {
      plate.advance_to(frame, [&](double /*time*/) { seen.include(extent_of(plate.field(0).values)); });
    }
    EXPECT_GE(seen.low, -1e-4) << precision;
    EXPECT_LE(seen.high, 100 + 1e-4) << precision;
  }
}

TEST(Heat, RangeHoldsForJumpsInTheInitialDataAndInTime) {
  for (const Settings& rough :
       {Settings{"fields.u.initial=300 + (hypot(x - 0.4, y - 0.5) < 0.2)"},
        Settings{"fields.u.initial=300", "fields.u.boundary.all.value=300 + (0.002 < t < 0.006)"},
        Settings{"fields.u.initial=301 - (x < 0.5)", "fields.u.equation=u_t = (1 + y + t) * lap(u)"}}) {
    Simulation run(unit_square(rough));
    Extent seen;
    run.advance_to(0.01, [&](double /*time*/) { seen.include(extent_of(run.field(0).values)); });
    EXPECT_GE(seen.low, 300 - 1e-6) << rough.back();
    EXPECT_LE(seen.high, 301 + 1e-6) << rough.back();
    EXPECT_GT(seen.width(), 0.5);
    EXPECT_GT(run.statistics().monotone_steps, 0);
  }
}

TEST(Heat, SmoothDataNeverNeedTheMonotoneOperator) {
  EXPECT_EQ(Solved(example("broadband")).statistics().monotone_steps, 0);
}

TEST(Heat, PlateConvergesToItsSeriesSolution) {
  const double coarse = Solved(example("plate")).error(0)->rms;
  const double fine = Solved(example("plate", {"grid.cells=[116,116]"})).error(0)->rms;
  EXPECT_LT(coarse, 0.2);
  // The two singular corners limit the root mean square to first order.
  EXPECT_LT(fine, coarse / 3.5);
}

TEST(Heat, LearnedOperatorBeatsFiniteDifferencesOnBroadbandData) {
  const auto error = [](const std::string& op) {
    return Solved(example("broadband", {"solver.operator=" + op, "time.tolerance=1e-8"}))
        .error(0)
        ->relative_l2;
  };
  EXPECT_LT(error("learned"), error("fd8") / 2);
  EXPECT_LT(error("learned"), error("fd2") / 100);
}

TEST(Heat, UniformFieldStaysExactlyUniform) {
  for (const std::string scheme : {"euler", "auto"}) {
    const Solved run(unit_square(
        {"fields.u.initial=293.15", "solver.precision=f32", "time.scheme=" + scheme, "time.end=1"}));
    EXPECT_THAT(run.field(0).values, ::testing::Each(293.15F));
  }
}

TEST(Heat, BitsDoNotDependOnTheThreadCount) {
  const int threads = omp_get_max_threads();
  for (const std::string scheme : {"euler", "auto"}) {
    const Case problem =
        example("plate", {"grid.cells=[301,301]", "time.end=1e-4", "time.frames=1", "time.scheme=" + scheme});
    omp_set_num_threads(1);
    const Field alone = Solved(problem).field(0);
    omp_set_num_threads(3);
    EXPECT_EQ(largest_difference(Solved(problem).field(0), alone), 0) << scheme;
  }
  omp_set_num_threads(threads);
}

}  // namespace
}  // namespace equipde::testing
