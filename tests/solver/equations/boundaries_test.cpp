// Fluxes through walls and edges, their balance, and bodies of revolution.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tests/solver/case_refusal.hpp"
#include "tests/solver/convergence.hpp"

namespace equipde::testing {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;

/// A body, a material and units, with a solution `s` that is made to fit them.
class RandomBodies : public ::testing::TestWithParam<int> {
 protected:
  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  template <class... Choices>
  std::string one_of(const Choices&... choices) {
    return std::vector<std::string>{choices...}[random_() % sizeof...(choices)];
  }

  /// An ellipse, or the square without it. X and Y run from 0 to 1.
  Settings body() {
    const double length = std::pow(10, between(-4, 3));
    return {
        fmt::format("grid.x=[0, {}]", length),
        fmt::format("grid.y=[0, {}]", length),
        fmt::format("parameters={{L={}, X='x/L', Y='y/L', unit={}}}", length, std::pow(10, between(-3, 3))),
        fmt::format("parameters.level={}*(hypot((X - {})/{}, (Y - {})/{}) - 1)", one_of("1", "-1"),
                    between(0.45, 0.55), between(0.25, 0.4), between(0.45, 0.55), between(0.25, 0.4)),
        "grid.domain=level < 0",
        "parameters.k=unit*L^2*" + one_of("1", "(1 + X*Y)", "exp(sin(3*X - Y)/2)"),
        "fields.u.equation=unit*u_t = div(k*grad(u)) - div(k*grad(s)) + unit*s/(1 + t)",
        fmt::format("parameters.s=(1 + t)*(2 + sin({}*X + {}*Y + 1))", between(-4, 4), between(-4, 4)),
        "fields.u.initial=s",
        "fields.u.exact=s",
        "time.tolerance=1e-7",
        "time.frames=1"};
  }

  Settings conditions() {
    const std::string flux = "k*dot(grad(level), grad(s))/sqrt(dot(grad(level), grad(level)))";
    return {"fields.u.boundary.all.value=s",
            "fields.u.boundary.edge=" +
                one_of("{value='s'}", fmt::format("{{flux='{}'}}", flux),
                       fmt::format("{{flux='{} + 5*k/L*(s - u)'}}", flux),
                       fmt::format("{{flux='{} + 0.1*k/L*(s^4 - u^4)'}}", flux),
                       fmt::format("[{{where='X < 0.4', value='s'}}, {{flux='{}'}}]", flux))};
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(RandomBodies, AreSecondOrder) {
  const Settings problem = body();
  const Settings bounded = problem + conditions();
  const auto error = [&](int cells) {
    return Solved(unit_square(bounded + Settings{fmt::format("grid.cells=[{0},{0}]", cells)})).error(0)->rms;
  };
  EXPECT_GT(std::log(error(20) / error(80)) / std::log(4), 1.7)
      << fmt::format("{}", fmt::join(bounded, "\n"));
}

TEST_P(RandomBodies, GainWhatFlowsIn) {
  const Settings problem = body();
  const Solved run(unit_square(
      problem + conditions() +
      Settings{"fields.u.equation=unit*u_t = div(k*grad(u))", "fields.u.boundary.left={flux='k/L*(3 - u)'}",
               "fields.u.boundary.top=[{where='X < 0.6', value=1}, {gradient='X/L'}]",
               "integrals.gain=unit*u_t", "flows.a={field='u', through='left'}",
               "flows.b={field='u', through='right'}", "flows.c={field='u', through='bottom'}",
               "flows.d={field='u', through='top'}", "flows.e={field='u', through='edge'}"}));
  double inflow = 0;
  double size = 0;
  for (int flow = 1; flow <= 5; ++flow) {
    inflow += run.integral(flow);
    size += std::abs(run.integral(flow));
  }
  EXPECT_NEAR(inflow / size, run.integral(0) / size, 1e-11);
}

TEST_P(RandomBodies, KeepAMirrorSymmetry) {
  const Field u = Solved(unit_square({fmt::format("grid.domain=hypot((x - 0.5)/{}, y - {}) < 0.4",
                                                  between(0.6, 1.5), between(0.3, 0.7)),
                                      "fields.u.equation=u_t = div((1 + y)*grad(u))", "fields.u.initial=y",
                                      "fields.u.boundary.all=" + one_of("{value=1}", "{flux='5*(2 - u)'}")}))
                      .field(0);
  for (int y = 0; y < u.ny; ++y) {
    for (int x = 0; x < u.nx; ++x) {
      ASSERT_EQ(std::isnan(u.at(x, y)), std::isnan(u.at(u.nx - 1 - x, y)));
      ASSERT_FALSE(std::abs(u.at(x, y) - u.at(u.nx - 1 - x, y)) > 1e-7) << x << ", " << y;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomBodies, ::testing::Range(0, 12));

TEST(Flows, OfHeldRegionsAndOfDriftCloseTheBalance) {
  for (const std::string rate : {"lap(u)", "div((1 + u^2)*grad(u))", "div(grad(u) - u*[3, 1])"}) {
    const Solved run(unit_square({"fields.u.equation=u_t = " + rate, "fields.u.initial=x",
                                  "fields.u.hold=[{where='hypot(x - 0.4, y - 0.53) < 0.17', value=2}]",
                                  "fields.u.boundary.right.value=0", "integrals.gain=u_t",
                                  "flows.pin={field='u', through='hold'}",
                                  "flows.low={field='u', through='right', where='y < 0.25'}",
                                  "flows.high={field='u', through='right', where='y > 0.25'}"}));
    EXPECT_GT(run.integral(1), 1) << rate;
    EXPECT_NEAR(run.integral(1) + run.integral(2) + run.integral(3), run.integral(0), 1e-10) << rate;
  }
}

TEST(Flows, NeedTheirBoundary) {
  EXPECT_THAT(case_refusal({"flows.q={field='u', through='edge'}"}), HasSubstr("has no edge"));
  EXPECT_THAT(case_refusal({"flows.q={field='v', through='left'}"}), HasSubstr("evolving field"));
}

TEST(Walls, AFunctionOfTheFieldUnderALaplacianIsSecondOrder) {
  const Settings ramp{"fields.u.equation=u_t = lap(u^2) - 2*((1 + x)^2 + (1 + y)^2)",
                      "parameters.s=(1 + x)*(1 + y)", "fields.u.initial=s", "fields.u.exact=s",
                      "fields.u.boundary.all.value=s"};
  EXPECT_GT(order_between(16, 32, ramp), 1.8);
}

TEST(Walls, AFluxMayPassBetweenFields) {
  const Solved run(
      unit_square({"fields.u.initial=1", "fields.u.boundary.left.flux=4*(v - u)",
                   "fields.v={equation='v_t = 3*lap(v)', initial=0, boundary.left.flux='4*(u - v)'}",
                   "integrals.total=u + v", "integrals.passed=v"}));
  EXPECT_NEAR(run.integral(0), 1, 1e-13);
  EXPECT_GT(run.integral(1), 0.02);
}

TEST(Walls, AFluxOnAPatchSmallerThanACellHasItsPower) {
  const Solved run(unit_square({"fields.u.equation=u_t = div((1 + x + y)*grad(u))", "integrals.heat=u",
                                "fields.u.boundary.left=[{where='abs(y - 0.5) < 0.005', flux=100}]"}));
  EXPECT_NEAR(run.integral(0), 0.01, 1e-8);
}

TEST(Schemes, AreNamedAsTheyAct) {
  using ::testing::ElementsAre;
  const auto schemes = [](const Settings& settings) { return Simulation(unit_square(settings)).schemes(); };
  EXPECT_THAT(schemes({}), ElementsAre("operator"));
  EXPECT_THAT(schemes({"grid.domain=x + y < 1.5"}), ElementsAre("fluxes"));
  EXPECT_THAT(schemes({"fields.u.equation=u_t = div_grad(1 + (x > 0.5), u)",
                       "fields.v={equation='v_t = lap(v)', initial=0}"}),
              ElementsAre("operator", "fluxes"));
  EXPECT_THAT(schemes({"fields.u.equation=u_t = -u"}), ElementsAre());
}

TEST(BodiesOfRevolution, ASphereCoolsAtSecondOrder) {
  // sin(a r) / r has no slope at r = 0.8 for this a, the first root of tan(0.8 a) = 0.8 a.
  const Settings sphere{"grid.geometry=axisymmetric",
                        "grid.y=[-0.01, 0.99]",
                        "parameters.r=hypot(x, y + 0.01)",
                        "grid.domain=r < 0.8",
                        "parameters.a=4.493409457909064/0.8",
                        "parameters.s=sin(a*r)/r*exp(-a^2*t)",
                        "fields.u.initial=s",
                        "fields.u.exact=s",
                        "integrals.volume=1"};
  EXPECT_GT(order_between(20, 80, sphere), 1.7);
  EXPECT_NEAR(Solved(unit_square(sphere)).integral(0), 2 * pi / 3 * std::pow(0.8, 3), 1e-3);
}

TEST(BodiesOfRevolution, HaveNoWallOnTheirAxis) {
  EXPECT_THAT(case_refusal({"grid.geometry=axisymmetric", "fields.u.boundary.left.value=0"}),
              HasSubstr("axis"));
  EXPECT_THAT(case_refusal({"grid.geometry=axisymmetric", "grid.x=[-1, 0]"}), HasSubstr("radius"));
}

}  // namespace
}  // namespace equipde::testing
