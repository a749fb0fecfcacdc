// Domains that are not rectangles, and held regions.
#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <numbers>

#include "tests/solver/convergence.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/turned.hpp"

namespace equipde::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

const Settings centred{"parameters.r=hypot(x - 0.51, y - 0.48)", "integrals.heat=u", "integrals.area=1"};
const Settings disc = centred + Settings{"grid.domain=r < 0.4"};

Extent extent_in_domain(Field field) {
  std::erase_if(field.values, [](double value) { return std::isnan(value); });
  return extent_of(field.values);
}

TEST(Masks, OutsideIsNanAndNeverEvaluated) {
  const Solved run(unit_square(
      disc + Settings{"fields.u.equation=u_t = lap(u) + sqrt(0.16 - r^2 + t) - sqrt(t + 0.16 - r^2) + 1",
                      "fields.u.initial=0*x + (sqrt(0.4 - r) > -1) + 1e-20*log(0.4 - r)",
                      "fields.u.exact=1 + t"}));
  EXPECT_TRUE(std::isnan(run.field(0).at(0, 0)));
  EXPECT_TRUE(std::isnan(run.exact(0)->at(0, 0)));
  EXPECT_LT(run.max_error(), 1e-13);
  EXPECT_NEAR(run.integral(1), pi * 0.16, 1e-6);
}

TEST(Masks, AnInsulatedEdgeConservesWhatDiffuses) {
  for (const std::string rate :
       {"lap(u)", "div_grad(1 + 9*(x > y), u)", "div_grad(1 + u^2, u)", "lap(u^3 - u - 0.002*lap(u))"}) {
    Simulation run(unit_square(centred + Settings{"grid.domain=r > 0.2", "fields.u.equation=u_t = " + rate,
                                                  "fields.u.initial=x*sin(9*y)"}),
                   Device::cpu);
    const double heat = run.integral(0);
    run.advance_to(0.005);
    EXPECT_NEAR(run.integral(0), heat, 1e-14) << rate;
  }
}

TEST(Masks, NothingCrossesAGapOfOneCell) {
  const Solved run(unit_square(
      {"grid.domain=abs(x - y) > 0.01", "fields.u.initial=100*(x > y)", "fields.u.exact=100*(x > y)"}));
  EXPECT_EQ(run.max_error(), 0);
}

TEST(Masks, ValuesOnACurvedEdgeAreSecondOrder) {
  for (const std::string solution : {"exp(2*x)*cos(2*y)", "exp(-13*t)*sin(2*x)*cos(3*y)"}) {
    EXPECT_GT(order_between(96, 192,
                            disc + Settings{"fields.u.initial=" + solution, "fields.u.exact=" + solution,
                                            "fields.u.boundary.edge.value=" + solution, "time.tolerance=1e-7",
                                            "time.end=0.01"}),
              1.8)
        << solution;
  }
}

TEST(Masks, AValueEdgeDoesNotShortenTheSteps) {
  // The edge passes within 1e-4 of a cell of some centres, and dt is h² / 4.1.
  const Solved run(unit_square({"grid.domain=x < 0.515628", "fields.u.boundary.edge.value=1",
                                "fields.u.boundary.left.value=0", "fields.u.exact=x/0.515628",
                                "time.scheme=euler", "time.dt=2.38e-4", "time.end=0.6"}));
  EXPECT_LT(run.max_error(), 1e-8);
}

TEST(Masks, AFluxCountsTheEdgesTrueLength) {
  const Settings heated{"fields.u.boundary.edge.gradient=3"};
  EXPECT_NEAR(Solved(unit_square(disc + heated)).integral(0) / (3 * 0.01 * 2 * pi * 0.4), 1, 0.01);

  const TemporaryFolder folder;
  std::ofstream file(folder / "disc.csv");
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x) file << (std::hypot(x - 15.3, y - 15.8) < 12.8) << (x < 31 ? "," : "\n");
  }
  file.close();
  const Settings picture{"parameters.shape={file='" + (folder / "disc.csv").string() + "'}",
                         "grid.domain=shape"};
  EXPECT_NEAR(Solved(unit_square(picture + heated + Settings{"integrals.heat=u"})).integral(0) /
                  (3 * 0.01 * 2 * pi * 0.4),
              1, 0.02);
}

TEST(Masks, AHeatedRodCoolsThroughItsEdge) {
  // The source 4 leaves through the gradient -0.8, which sets the edge's value.
  for (const auto& [gradient, on_edge] :
       {std::pair{"-5*(u - 1)", "1.16"}, {"-1000*(u - 1)", "1.0008"}, {"-0.8*u^4", "1"}}) {
    const Solved run(unit_square(disc + Settings{"fields.u.equation=u_t = lap(u) + 4", "fields.u.initial=1",
                                                 "grid.cells=[48,48]", "time.end=1",
                                                 std::string("fields.u.boundary.edge.gradient=") + gradient,
                                                 std::string("fields.u.exact=0.16 - r^2 + ") + on_edge}));
    EXPECT_LT(run.max_error(), 0.8 / 48 / 2) << gradient;  // the change over half a cell
  }
}

TEST(Masks, AnEdgeAlongFacesIsSecondOrderWithAnyCondition) {
  for (const std::string gradient : {"exp(-w)", "exp(-w) - 3*(u - w)"}) {
    const Settings settings{"grid.domain=(x < 0.75)*(y < 0.5)",
                            "fields.u.equation=u_t = div_grad(1 + x + y, u)",
                            "parameters.w=log(1 + x + y)",
                            "fields.u.initial=w",
                            "fields.u.exact=w",
                            "fields.u.boundary.all.value=w",
                            "fields.u.boundary.edge.gradient=" + gradient,
                            "time.end=0.2",
                            "time.tolerance=1e-8"};
    EXPECT_GT(order_between(32, 64, settings), 1.8) << gradient;
  }
}

TEST(Masks, AHotEdgeMakesNoNewExtremes) {
  for (const std::string precision : {"f64", "f32"}) {
    Simulation run(
        unit_square(centred + Settings{"grid.domain=r > 0.2",
                                       "fields.u.equation=u_t = div_grad(1 + 99*(x > 0.6), u)",
                                       "fields.u.boundary.edge.value=100", "fields.u.boundary.top.value=100",
                                       "fields.u.boundary.all.value=0", "solver.precision=" + precision}),
        Device::cpu);
    for (const double time : {1e-6, 1e-5, 1e-4, 1e-3, 1e-2}) {
      run.advance_to(time);
      EXPECT_GT(extent_in_domain(run.field(0)).low, -1e-3);
      EXPECT_LT(extent_in_domain(run.field(0)).high, 100 + 1e-3);
    }
  }
}

TEST(Masks, ADrumRingsAtItsBesselFrequency) {
  const std::string mode = "sum(n, 0, 63, cos(2.404825557695773*r/0.4 * sin((n + 0.5)*pi/64)))/64";
  const Solved run(
      unit_square(disc + Settings{"fields.u.equation=u_tt = lap(u)", "fields.u.boundary.edge.value=0",
                                  "fields.u.initial=" + mode,
                                  "fields.u.exact=cos(2.404825557695773*t/0.4) * " + mode, "time.end=1.3"}));
  EXPECT_LT(run.max_error(), 0.015);
}

TEST(Masks, GradientsOfAPlaneAreExactUpToTheEdge) {
  const Simulation run(
      unit_square(disc + Settings{"fields.u.initial=3*x + 4*y", "integrals.slope=grad_sq(u)"}), Device::cpu);
  EXPECT_NEAR(run.integral(2) / run.integral(1), 25, 1e-11);
}

TEST(Masks, TurningTheCaseTurnsTheResult) {
  const auto solve = [](const std::string& a, const std::string& b) {
    Field u =
        Solved(unit_square({"parameters.a=" + a, "parameters.b=" + b,
                            "grid.domain=hypot(a - 0.3, 2*b - 0.9) > 0.36", "fields.u.initial=a*b^2",
                            "fields.u.boundary.edge.gradient=1 - a*u",
                            "fields.u.hold=[{where='a + b/3 > 1.07', value='b'}]", "grid.cells=[16,16]"}))
            .field(0);
    std::ranges::replace_if(u.values, [](double value) { return std::isnan(value); }, -1);
    return u;
  };
  EXPECT_LT(largest_difference(turned(solve("x", "y")), solve("y", "1 - x")), 1e-12);
}

TEST(Holds, ActAtTheirTrueOutlineAndFollowTime) {
  const std::string solution = "log(r) + r^2 + 4*t";
  const Settings settings = centred + Settings{"fields.u.initial=" + solution,
                                               "fields.u.exact=" + solution,
                                               "fields.u.boundary.all.value=" + solution,
                                               "fields.u.hold=[{where='r < 0.2', value='" + solution + "'}]",
                                               "time.end=0.03",
                                               "time.tolerance=1e-7"};
  EXPECT_GT(order_between(24, 96, settings), 1.8);
}

TEST(Holds, TheLastCountsAndOtherFieldsSeeThePresentValue) {
  const Solved run(unit_square(
      centred + Settings{"fields.u.hold=[{where='r < 0.3', value=50}, {where='r < 0.1', value='100*t'}]",
                         "fields.v.equation=v_t = u", "fields.v.initial=0", "time.end=1"}));
  EXPECT_EQ(run.field(0).at(16, 15), 100);
  EXPECT_EQ(run.field(0).at(16, 21), 50);
  EXPECT_NEAR(run.field(1).at(16, 15), 50, 1e-9);
}

TEST(Masks, RefuseWhatCannotBeSolved) {
  const auto refusal = [](const Settings& settings) {
    return refusal_of([&] { const Simulation run(unit_square(settings), Device::cpu); });
  };
  EXPECT_THAT(refusal({"grid.domain=x > 2"}), HasSubstr("covers no cell"));
  EXPECT_THAT(refusal({"grid.domain=x > t"}), HasSubstr("may not change"));
  EXPECT_THAT(refusal({"grid.domain=u > 0"}), HasSubstr("not a field"));
  EXPECT_THAT(refusal({"fields.u.hold=[{where='x == 0.5', value=1}]"}), HasSubstr("covers no cell"));
  EXPECT_THAT(refusal({"fields.u.hold=[{where='x < 0.5', value='log(-x)'}]"}), HasSubstr("not finite"));
  EXPECT_THAT(refusal(disc + Settings{"fields.u.boundary.edge.value=log(-x)"}), HasSubstr("not finite"));
  EXPECT_THAT(refusal(disc + Settings{"probes.corner=[0.05,0.05]"}), HasSubstr("outside the domain"));
}

}  // namespace
}  // namespace equipde::testing
