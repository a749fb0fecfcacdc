// div_grad, and data from files.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

#include "solver/equations/system.hpp"
#include "tests/solver/convergence.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/turned.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;

const Settings material{"fields.u.equation=u_t = div_grad(k, u)"};
const Settings periodic{R"(grid.periodic=["x","y"])"};

TEST(Materials, LayersAreExactAndAProbeReadsTheirInterface) {
  const Solved run(unit_square(
      material + Settings{"parameters.k=1 + 9*(x > 0.5)", "grid.cells=[16,16]",
                          "fields.u.boundary.left.value=0", "fields.u.boundary.right.value=1",
                          "fields.u.exact=min(20*x, 9 + 2*x)/11", "probes.joint=[0.5,0.3]", "time.end=5"}));
  EXPECT_LT(run.max_error(), 1e-8);
  EXPECT_NEAR(run.probe(0, 0), 10.0 / 11, 1e-8);
}

TEST(Materials, SmoothOnesAreFourthOrderWhenPeriodic) {
  // Each source makes u = sin(X) cos(Y) steady.
  const Settings common = periodic + Settings{"parameters.X=2*pi*x",
                                              "parameters.Y=2*pi*y",
                                              "parameters.w=sin(X)*cos(Y)",
                                              "parameters.slope_sq=(cos(X)*cos(Y))^2 + (sin(X)*sin(Y))^2",
                                              "fields.u.initial=w",
                                              "fields.u.exact=w",
                                              "solver.operator=fd4",
                                              "time.tolerance=1e-9",
                                              "time.end=0.003"};
  for (const std::string rate : {"div_grad(2 + w, u) + 4*pi^2*(2*(2 + w)*w - slope_sq)",
                                 "div_grad(2 + u, u) + 4*pi^2*(2*(2 + w)*w - slope_sq)",
                                 "div_grad(2 + 100*t*w, u) + 4*pi^2*(2*(2 + 100*t*w)*w - 100*t*slope_sq)"}) {
    EXPECT_NEAR(order_between(32, 64, common + Settings{"fields.u.equation=u_t = " + rate}), 4, 0.2) << rate;
  }
}

TEST(Materials, AreSecondOrderAtEveryKindOfWall) {
  // Both conductivities make u = log(1 + x + y) steady.
  for (const std::string k : {"1 + x + y", "exp(u)"}) {
    for (const std::string wall : {"value=w", "gradient=exp(-w)", "gradient=exp(-w) - 3*(u - w)"}) {
      const Settings settings{"fields.u.equation=u_t = div_grad(" + k + ", u)",
                              "parameters.w=log(1 + x + y)",
                              "fields.u.initial=w",
                              "fields.u.exact=w",
                              "fields.u.boundary.all.value=w",
                              "fields.u.boundary.right." + wall,
                              "fields.u.boundary.top." + wall,
                              "time.end=0.3",
                              "time.tolerance=1e-8"};
      EXPECT_GT(order_between(16, 32, settings), 1.8) << k << ", " << wall;
    }
  }
}

TEST(Materials, ConserveHeatAndKeepItsRangeAtAnyContrast) {
  for (const std::string k : {"2 + sin(3*x + y)", "1e-6 + (hypot(x - 0.4, y - 0.5) < 0.3)", "(x + 2*y > 1)",
                              "1 + u/50", "u/100", "1/(1 + grad_sq(u)/1e4)"}) {
    const Case problem = unit_square({"fields.u.equation=u_t = div_grad(" + k + ", u)",
                                      "fields.u.initial=100*(x < 0.4)*(y < 0.7)", "time.times=[1e-4,1e-3]"});
    Simulation run(problem, Device::cpu);
    const double mean = mean_of(run.field(0));
    for (const double frame : problem.time.frames) {
      run.advance_to(frame);
      const Field u = run.field(0);
      EXPECT_NEAR(mean_of(u), mean, 1e-11) << k;
      EXPECT_GT(extent_of(u.values).low, -1e-4) << k;
      EXPECT_LT(extent_of(u.values).high, 100 + 1e-4) << k;
    }
  }
}

TEST(Materials, AWallsFluxUsesTheConductivityOnTheWall) {
  const Solved run(unit_square(
      material + Settings{"parameters.k=1 + 3*x", "fields.u.boundary.right.gradient=2", "integrals.heat=u"}));
  EXPECT_NEAR(run.integral(0), 4 * 2 * 0.01, 1e-8);
}

TEST(Materials, APorousMediumSpreadsAsBarenblattsSolution) {
  const std::string solution = "max(0, 0.04 - ((x - 0.5)^2 + (y - 0.5)^2) / sqrt(1 + 8*t)) / sqrt(1 + 8*t)";
  const Solved run(unit_square({"fields.u.equation=u_t = div_grad(u, u)", "fields.u.initial=" + solution,
                                "fields.u.exact=" + solution, "grid.cells=[48,48]", "time.end=1"}));
  EXPECT_LT(run.error(0)->relative_l2, 0.02);
}

TEST(Materials, OneThatIsSteepAtAWallsValueKeepsLongSteps) {
  const Solved run(unit_square({"fields.u.equation=u_t = div_grad(sqrt(u), u)", "fields.u.initial=1",
                                "fields.u.boundary.left.value=0", "time.end=0.1"}));
  EXPECT_LT(run.statistics().operator_applications, 2000);
}

TEST(Materials, OneThatTurnsRoughLeavesTheWideStencils) {
  // The contrast between neighbours grows from 1 to over 50, where wide stencils have growing modes.
  const Solved run(unit_square(material + periodic +
                               Settings{"parameters.k=exp(50*t*(sin(10*pi*x)*sin(14*pi*y) - 1))",
                                        "fields.u.initial=sin(2*pi*x) + cos(6*pi*y)", "grid.cells=[24,24]",
                                        "time.end=0.5", "time.scheme=euler"}));
  EXPECT_NEAR(mean_of(run.field(0)), 0, 1e-13);
  EXPECT_LT(extent_of(run.field(0).values).magnitude(), 0.8);
}

TEST(Materials, TheStableStepAtAJumpIsThatOfTheBetterConductor) {
  const Solved run(
      unit_square(material + Settings{"parameters.k=1e-6 + (x > 0.5)", "fields.u.initial=noise()",
                                      "time.scheme=euler", "time.dt=2.9e-4", "time.end=0.29"}));  // 0.3 h²
  EXPECT_LT(std::abs(run.field(0).at(25, 10) - run.field(0).at(26, 10)), 1e-3);
}

TEST(Materials, TurningTheCaseTurnsTheResult) {
  for (const std::string k : {"2 + a*b", "1 + 9*(a + 2*b > 1.2)", "(1 + 9*(a > 0.5))*(1 + u^2)"}) {
    const auto solve = [&](const std::string& a, const std::string& b, const std::string& hot,
                           const std::string& cooled) {
      return Solved(unit_square({"parameters.a=" + a, "parameters.b=" + b,
                                 "fields.u.equation=u_t = div_grad(" + k + ", u)", "fields.u.initial=a*b^2",
                                 "fields.u.boundary." + hot + ".value=b",
                                 "fields.u.boundary." + cooled + ".gradient=-u", "grid.cells=[12,12]"}))
          .field(0);
    };
    EXPECT_LT(
        largest_difference(turned(solve("x", "y", "left", "top")), solve("y", "1 - x", "bottom", "left")),
        1e-12)
        << k;
  }
}

TEST(Materials, ANegativeOneIsRefusedWithItsPlace) {
  EXPECT_THAT(
      refusal_of([] { const System system(unit_square(material + Settings{"parameters.k=0.5 - x"})); }),
      HasSubstr("x = 0.515625"));
}

TEST(Files, GiveTheSameRunAsTheFormulaTheyHold) {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& name, auto formula) {
    std::ofstream file(folder / name);
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < 8; ++x) file << formula(x, y) << (x < 7 ? "," : "\n");
    }
    return "={file='" + (folder / name).string() + "'}";
  };
  const Settings from_files =
      material + Settings{"parameters.k" + write("k.csv", [](int x, int /*y*/) { return x < 4 ? 1 : 10; }),
                          "fields.u.initial" + write("u.csv", [](int x, int y) { return x + 100 * y; })};
  const Settings small{"grid.cells=[8,8]"};
  const Solved by_formula(unit_square(
      material + small + Settings{"parameters.k=1 + 9*(x > 0.5)", "fields.u.initial=8*x + 800*y - 50.5"}));
  EXPECT_EQ(Solved(unit_square(from_files + small)).field(0).values, by_formula.field(0).values);
  EXPECT_THAT(refusal_of([&] { const System system(unit_square(from_files)); }),
              HasSubstr("8 columns and 8 rows"));
}

TEST(Sources, ACostlyStaticOneIsSampledOnce) {
  const Case problem = unit_square(
      periodic + Settings{"fields.u.equation=u_t = lap(u) + sin(2*pi*x)*cos(2*pi*y)",
                          "fields.u.exact=sin(2*pi*x)*cos(2*pi*y) * (1 - exp(-8*pi^2*t))/(8*pi^2)"});
  const System system(problem);
  EXPECT_EQ(system.equations[0].rate.value.b().node().kind, Node::Kind::cell_data);
  EXPECT_LT(Solved(problem).error(0)->relative_l2, 1e-3);
}

}  // namespace
}  // namespace equipde::testing
