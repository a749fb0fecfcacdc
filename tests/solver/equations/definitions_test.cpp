// Defined fields, parameters that use fields, tables, and integrals within formulas.
#include <gmock/gmock.h>

#include <fstream>

#include "solver/equations/system.hpp"
#include "tests/solver/convergence.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

std::string refusal(const Settings& settings) {
  return refusal_of([&] { const Simulation simulation(unit_square(settings)); });
}

TEST(Definitions, GiveTheBitsOfTheEquationWrittenOut) {
  const Solved whole(example("cahn-hilliard", {"time.end=20"}));
  for (const std::string definition :
       {"fields.mu.equation=mu = c^3 - c - kappa * lap(c)", "parameters.mu=c^3 - c - kappa * lap(c)"}) {
    const Solved defined(
        example("cahn-hilliard", {"time.end=20", "fields.c.equation=c_t = div(grad(mu))", definition}));
    EXPECT_EQ(defined.field(0).values, whole.field(0).values) << definition;
  }
}

TEST(Definitions, AreSavedAndProbedUpToTheWalls) {
  const Solved run(unit_square(
      {"fields.u.initial=sin(pi*x)", "fields.u.boundary={left.value=0, right.value=0}",
       "fields.kelvin.equation=kelvin = u + 273",
       "fields.q={kind='vector', equation='q = -2*grad(u)', exact='-2*grad(sin(pi*x)) * exp(-pi^2*t)'}",
       "fields.rate={equation='rate = u_t', exact='-pi^2 * sin(pi*x) * exp(-pi^2*t)'}",
       "probes.wall=[0, 0.3]"}));
  EXPECT_EQ(run.probe(1, 0), 273);
  // Stopping at the first centre would be (pi h / 2)² / 2 = 1.2e-3 off.
  EXPECT_NEAR(run.probe(2, 0) / (-2 * M_PI * std::exp(-M_PI * M_PI * 0.01)), 1, 2e-4);
  EXPECT_LT(run.error(2)->relative_l2, 1e-4);
  EXPECT_LT(run.error(4)->relative_l2, 1e-3);
}

TEST(Definitions, WallsOfTheirOwnAct) {
  for (const std::string setting : {"time.scheme=auto", "time.scheme=euler", "solver.precision=f32"}) {
    // Only mu has a value on the walls, which draws u to a line.
    const Solved run(unit_square({"fields.u.equation=u_t = lap(mu)", "fields.mu.equation=mu = 2*u + 1",
                                  "fields.mu.boundary={left.value=1, right.value=3}", "fields.u.exact=x",
                                  "grid.cells=[8,8]", "time.end=1", "probes.wall=[1, 0.5]", setting}));
    EXPECT_LT(run.max_error(), 1e-4) << setting;
    EXPECT_EQ(run.probe(1, 0), 3);
  }
  // What enters is mu's gradient, whatever u's is.
  const Solved run(unit_square({"fields.u.equation=u_t = lap(mu)", "fields.mu.equation=mu = u - 0.01*lap(u)",
                                "fields.mu.boundary.left.gradient=3", "fields.u.boundary.all.gradient=0.5",
                                "grid.cells=[16,16]", "integrals.total=u"}));
  EXPECT_NEAR(run.integral(0), 3 * 0.01, 1e-12);
}

TEST(Definitions, MistakesAreRefused) {
  EXPECT_THAT(refusal({"fields.a.equation=a = b", "fields.b.equation=b = a + u"}),
              HasSubstr("in terms of itself"));
  EXPECT_THAT(refusal({"fields.a.equation=a = u", "fields.a.initial=0"}), HasSubstr("takes no initial"));
  EXPECT_THAT(refusal({"fields.u={equation='u = x'}"}), HasSubstr("no field evolves"));
  EXPECT_THAT(refusal({"parameters.a=2*u", "fields.u.initial=a"}), HasSubstr("not a field"));
  EXPECT_THAT(refusal({"fields.a.equation=a = noise()"}), HasSubstr("noise() may be used only"));
}

TEST(Tables, AreLinearBetweenTheirPointsAndConstantBeyond) {
  const Solved run(unit_square({"tables.f=[[0.75, 0], [0.5, 3], [0.25, 1]]", "fields.u.equation=u_t = 0",
                                "fields.u.initial=f(x) + f(0.375)",
                                "fields.u.exact=2 + max(0, min(max(1, 8*x - 1), 9 - 12*x))"}));
  EXPECT_LT(run.max_error(), 1e-14);
}

TEST(Tables, NoStepPassesOverAPulse) {
  for (const auto& [argument, heat] : {std::pair<std::string, double>{"t", 1}, {"2 - t/6", 6}}) {
    const Solved run(unit_square({"tables.power=[[1.23, 0], [1.231, 1000], [1.232, 0]]",
                                  "fields.u.equation=u_t = lap(u) + power(" + argument + ")",
                                  "grid.cells=[4,4]", "time.end=10", "integrals.heat=u"}));
    EXPECT_NEAR(run.integral(0), heat, 1e-6) << argument;
  }
}

TEST(Tables, GiveAConductivityThatFollowsTheTemperature) {
  // With k = 1 + 2u, the steady u + u² is linear in x.
  const Settings slab{"tables.k=[[0, 1], [0.5, 2], [2, 5]]", "fields.u.equation=u_t = div(k(u)*grad(u))",
                      "fields.u.boundary={left.value=0, right.value=1}",
                      "fields.u.exact=(sqrt(1 + 8*x) - 1)/2", "time.end=2"};
  EXPECT_LT(Solved(unit_square(slab + Settings{"grid.cells=[16,16]"})).max_error(), 1e-6);
}

TEST(Tables, GiveAWallsLossAndMovingData) {
  // The loss h(u) u with h = 2u balances the conduction 1 - u at u = 1/2.
  const Solved slab(
      unit_square({"tables.h=[[0, 0], [4, 8]]", "fields.u.boundary={left.value=1, right.gradient='-h(u)*u'}",
                   "fields.u.exact=1 - x/2", "grid.cells=[8,8]", "time.end=6"}));
  EXPECT_LT(slab.max_error(), 1e-5);
  const Solved swept(unit_square({"tables.ramp=[[-5, -10], [5, 10]]", "fields.u.equation=u_t = ramp(x - t)",
                                  "fields.u.exact=2*x*t - t^2", "time.end=1"}));
  EXPECT_LT(swept.max_error(), 1e-9);
}

TEST(Tables, ComeFromCsvFilesByHeadingOrNumber) {
  const TemporaryFolder folder;
  std::ofstream(folder / "data.csv") << "station;hour;°C\r\nA;0;1,5\r\nA;2;2,5\r\n";
  const std::string file = "tables.f={file='" + (folder / "data.csv").string() + "', ";
  for (const std::string columns : {"x='hour', y='°C'}", "x=2, y=3}"})
    EXPECT_EQ(
        System(unit_square({file + columns, "fields.u.initial=f(1)"})).equations[0].initial.value.constant(),
        2);
  EXPECT_THAT(refusal({file + "x=0, y=1}"}), HasSubstr("counted from 1"));
}

TEST(Tables, MistakesAreRefused) {
  EXPECT_THAT(refusal({"tables.f=[[0, 1], [0, 2]]"}), HasSubstr("two points at 0"));
  EXPECT_THAT(refusal({"tables.f=[[0, 1], [2, 2], [1, 3]]"}), HasSubstr("sort them"));
  EXPECT_THAT(refusal({"tables.f=[0, 1]"}), HasSubstr("a list of points"));
  EXPECT_THAT(refusal({"tables.f=[[-1e308, 1], [1e308, 2]]"}), HasSubstr("overflow"));
  EXPECT_THAT(refusal({"tables.f=[[0, 1]]", "fields.u.initial=f"}), HasSubstr("as in f(t)"));
  EXPECT_THAT(refusal({"tables.u=[[0, 1]]"}), HasSubstr("already in use"));
}

TEST(Integrals, ActAtEveryStageOfEveryScheme) {
  // The mean m obeys m' = -m², and the cosine decays at pi² + m.
  const Settings nonlocal{"fields.u.equation=u_t = lap(u) - u*integral(u)", "fields.u.initial=1 + cos(pi*x)",
                          "fields.u.exact=(1 + cos(pi*x)*exp(-pi^2*t)) / (1 + t)", "grid.cells=[16,16]",
                          "time.end=0.3"};
  EXPECT_LT(Solved(unit_square(nonlocal + Settings{"time.tolerance=1e-8"})).max_error(), 2e-5);
  EXPECT_LT(Solved(unit_square(nonlocal + Settings{"solver.precision=f32"})).max_error(), 5e-4);
  EXPECT_LT(Solved(unit_square(nonlocal + Settings{"time.scheme=euler"})).max_error(), 2e-3);
  const Solved swing(unit_square({"fields.u.equation=u_tt = -integral(u)", "fields.u.initial=2*x",
                                  "fields.u.exact=2*x - 1 + cos(t)", "time.end=5"}));
  EXPECT_LT(swing.max_error(), 1e-4);
}

TEST(Integrals, AStiffOneShortensEulersSteps) {
  const Solved run(
      unit_square({"fields.u.equation=u_t = -1e4*integral(u)", "fields.u.initial=x", "fields.u.exact=x - 0.5",
                   "time.scheme=euler", "time.end=1", "grid.cells=[4,4]"}));
  EXPECT_LT(run.max_error(), 1e-12);
}

TEST(Integrals, CoverTheDomainAndNest) {
  const Solved run(unit_square(
      {"grid.domain=x < 0.5", "parameters.mean=integral(u) / integral(1)",
       "fields.u.equation=u_t = integral((u - mean)^2 * sign(sqrt(0.5 - x + t*(0.5 - x))))",
       "fields.u.initial=(y > 0.5) / integral(y > 0.5)", "fields.u.exact=4*(y > 0.5) + 2*t", "time.end=1"}));
  EXPECT_LT(run.max_error(), 1e-12);
}

TEST(Integrals, DriveWalls) {
  // Heat enters at the rate 1 - total, through a wall or along an edge of unit length.
  for (const Settings& boundary :
       {Settings{"fields.u.boundary.left.gradient=1 - integral(u)"},
        Settings{"fields.u.boundary.edge.gradient=1 - integral(u)", "grid.domain=x > 0.25"}}) {
    const Solved run(unit_square(
        boundary + Settings{"integrals.total=u", "grid.cells=[8,8]", "time.end=1", "time.tolerance=1e-7"}));
    EXPECT_NEAR(run.integral(0), 1 - std::exp(-1), 1e-5);
  }
  const Solved run(unit_square({"fields.u.boundary={left.value='1/integral(u)', right.value='1/integral(u)'}",
                                "fields.u.initial=2", "fields.u.exact=1", "grid.cells=[8,8]", "time.end=2",
                                "probes.wall=[0, 0.5]"}));
  EXPECT_LT(run.max_error(), 1e-5);
  EXPECT_NEAR(run.probe(0, 0), 1, 1e-5);
}

TEST(Integrals, MistakesAreRefused) {
  EXPECT_THAT(refusal({"fields.u.boundary.left.value=integral(grad_sq(u))"}),
              HasSubstr("depend on the boundary in turn"));
  EXPECT_THAT(refusal({"fields.u.initial=integral(u)"}), HasSubstr("not a field"));
  EXPECT_THAT(refusal({"fields.u.equation=u_t = integral(noise())"}), HasSubstr("noise"));
  EXPECT_THAT(refusal({"fields.u.equation=u_t + integral(u_t) = 1"}), HasSubstr("u_t = ..."));
  EXPECT_THAT(refusal({"grid.domain=x < integral(1)"}), HasSubstr("over itself"));
}

}  // namespace
}  // namespace equipde::testing
