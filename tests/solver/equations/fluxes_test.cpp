// div, dx and dy of fluxes: tensors, transport, and vector fields at their walls.
#include <gmock/gmock.h>

#include <random>

#include "tests/solver/convergence.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

const Settings periodic{"grid.periodic=['x','y']"};
const Settings tight{"time.tolerance=1e-9"};

/// u_t = rate(u) + the source that makes `solution` exact. `rate` has {0} for its field.
Settings manufactured(const std::string& rate, const std::string& profile) {
  return tight +
         Settings{"parameters.s=(1 + t) * (" + profile + ")",
                  fmt::format("fields.u.equation=u_t = {} - ({}) + s/(1 + t)",
                              fmt::format(fmt::runtime(rate), "u"), fmt::format(fmt::runtime(rate), "s")),
                  "fields.u.initial=s", "fields.u.exact=s", "time.end=0.05"};
}

TEST(NestedDerivatives, DampTheCheckerboard) {
  for (const std::string rate :
       {"dx(dx(u))", "dy((2 + sin(2*pi*y))*dy(u))", "div([[2, 0.5], [0.5, 1]]*grad(u))", "dx(tanh(dx(u)))",
        "div([[2 + u^2, 0.5], [0.5, 1]]*grad(u))"}) {
    const Solved run(unit_square(periodic + Settings{"fields.u.equation=u_t = " + rate,
                                                     "fields.u.initial=1e-3*sin(32*pi*x)*sin(32*pi*y)"}));
    EXPECT_LT(extent_of(run.field(0).values).magnitude(), 1e-8) << rate;
  }
}

TEST(Tensors, AUniformOneDecaysAWaveAtTheOperatorsOrder) {
  const Settings wave =
      periodic + tight +
      Settings{"fields.u.equation=u_t = div([[2, 0.7], [0.3, 1]] * grad(u))",
               "fields.u.initial=sin(2*pi*(x + 2*y))",
               "fields.u.exact=sin(2*pi*(x + 2*y)) * exp(-4*pi^2*(2 + 2 + 4)*t)", "time.end=0.003"};
  EXPECT_GT(order_between(16, 32, wave + Settings{"solver.operator=fd6"}), 5.5);
  EXPECT_LT(Solved(unit_square(wave)).max_error(), 1e-4);
}

TEST(Tensors, AVaryingOneIsSecondOrderBetweenValues) {
  const Settings problem =
      manufactured("div([[2 + x*y, 0.5*x], [0.5*x, 1 + {0}^2]] * grad({0}))", "sin(2*x + y)");
  EXPECT_GT(order_between(16, 32, problem + Settings{"fields.u.boundary.all.value=s"}), 1.8);
}

TEST(Tensors, NothingCrossesAWallWithoutAConditionAndTheOrderStaysTwo) {
  // The profile's flux has no normal part on the bottom and the top, where its slope is not zero.
  const Settings problem =
      manufactured("div([[1, 0.5], [0.5, 1]] * grad({0}))", "sin(2*pi*(x - 0.5*y)) + cos(pi*y)") +
      Settings{"grid.periodic=['x']"};
  EXPECT_GT(order_between(16, 32, problem), 1.8);
}

TEST(Tensors, LayersActInSeries) {
  const Solved run(unit_square({"parameters.k=where(x < 0.5, 1, 100)",
                                "fields.u.equation=u_t = div([[k, 0], [0, 3]]*grad(u))",
                                "fields.u.boundary={left.value=0, right.value=1}", "grid.cells=[8,8]",
                                "time.end=3", "fields.u.exact=(min(x, 0.5) + max(x - 0.5, 0)/100) / 0.505"}));
  EXPECT_LT(run.max_error(), 1e-6);
}

TEST(Tensors, ValuesOnACurvedEdgeConverge) {
  const Settings disc{"grid.domain=hypot(x - 0.5, y - 0.5) < 0.4", "fields.u.boundary.edge.value=s"};
  EXPECT_GT(order_between(24, 96,
                          manufactured("div([[2, 0], [0, 1]] * grad({0}))", "sin(2*x + y)") + disc +
                              Settings{"time.tolerance=1e-7"}),
            1.7);
  EXPECT_GT(order_between(24, 96,
                          manufactured("div([[2, 0.5], [0.5, 1]] * grad({0}))", "sin(2*x + y)") + disc +
                              Settings{"time.tolerance=1e-7"}),
            0.9);
  EXPECT_THAT(refusal_of([&] {
                Simulation(unit_square(
                    {disc[0], "fields.u.equation=u_t = dx(dx(u))", "fields.u.boundary.edge.gradient=1"}));
              }),
              ::testing::HasSubstr("does not settle the flux"));
}

TEST(Fluxes, AClosedDomainKeepsItsTotalWhateverFlowsInIt) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  for (int trial = 0; trial < 40; ++trial) {
    const std::string k = pick({"1", "(1 + x*y)", "[[2, 0], [0, 1]]", "[[1, 0.6], [0.6, 1]]",
                                "[[2 + x, y/2], [-y/2, 1 + u^2]]", "[[1, 0], [0, 1 + grad_sq(u)/50]]"});
    const std::string carried = pick(
        {"0", "u*[1, -2]", "u^2*[y, x + t]", "u*curl(c)", "u*grad(c)", "u*grad(x*y)", "(x > 0.4)*u*[0, 1]"});
    const Settings settings{
        fmt::format("fields.u.equation=u_t = div({}*grad(u) - {})", k, carried),
        "fields.u.initial=1 + x*sin(3*y)",
        "fields.c.equation=c_t = lap(c)",
        "fields.c.initial=cos(2*x + y)",
        "integrals.total=u",
        pick({"grid.cells=[13,13]", "grid.cells=[3,3]", "grid.cells=[6,6]"}),
        pick({"grid.periodic=[]", "grid.periodic=['y']", "grid.domain=hypot(x - 0.45, y - 0.5) < 0.48"}),
        pick({"solver.operator=learned", "solver.operator=fd2", "solver.operator=fd8"})};
    Simulation run(unit_square(settings));
    const double total = run.integral(0);
    run.advance_to(0.02);
    EXPECT_NEAR(run.integral(0), total, 1e-13) << ::testing::PrintToString(settings);
  }
}

TEST(Transport, DriftAgainstAWallSettlesInBoltzmannsProfile) {
  const Settings tube{"fields.u.equation=u_t = div(grad(u) + 3*u*[1, 0])", "fields.u.initial=1",
                      "fields.u.exact=3*exp(-3*x) / (1 - exp(-3))", "time.end=3"};
  EXPECT_GT(order_between(16, 32, tube), 1.8);
  EXPECT_LT(Solved(unit_square(tube)).max_error(), 5e-3);
}

TEST(Transport, IsAsAccurateAsInInvariants) {
  const Settings wave = periodic + tight +
                        Settings{"fields.u.initial=sin(2*pi*(x + y))",
                                 "fields.u.exact=sin(2*pi*(x + y - 3*t))", "time.end=0.5"};
  const auto error = [&](const std::string& rate) {
    return Solved(unit_square(wave + Settings{"fields.u.equation=u_t = " + rate})).max_error();
  };
  EXPECT_NEAR(error("-div(u*[1, 2])") / error("-grad_dot(u, x + 2*y)"), 1, 1e-3);
}

TEST(Transport, AValueOnAWallFlowsIn) {
  const Solved run(
      unit_square({"fields.u.equation=u_t = div(0.1*grad(u) - u*[1, 0])",
                   "fields.u.boundary={left.value=2, right.gradient=0}", "fields.u.exact=2", "time.end=8"}));
  EXPECT_LT(run.max_error(), 1e-4);
}

TEST(VectorFields, SoundRingsBetweenRigidWalls) {
  for (const std::string walls : {"fields.v.boundary.all.normal=0", "fields.v.boundary={}"}) {
    const Solved run(
        unit_square({"fields.u.equation=u_t = -div(v)", "fields.u.initial=cos(3*pi*x)*cos(4*pi*y)",
                     "fields.u.exact=cos(3*pi*x)*cos(4*pi*y)*cos(5*pi*t)", "fields.v.kind=vector",
                     "fields.v.equation=v_t = -grad(u)", "fields.v.initial=0", walls, "time.end=0.5"}));
    EXPECT_LT(run.max_error(), 5e-3) << walls;
  }
}

TEST(VectorFields, TheNormalPointsOutAndTheTangentRunsAnticlockwise) {
  const Settings spiral{"fields.u.kind=vector", "fields.u.equation=u_t = lap(u)",
                        "fields.u.exact=[x - y, x + y - 1]", "grid.cells=[8,8]", "time.end=2"};
  const Solved run(unit_square(spiral + Settings{"fields.u.boundary.left={normal='y', tangent='1 - y'}",
                                                 "fields.u.boundary.right={normal='1 - y', tangent='y'}",
                                                 "fields.u.boundary.bottom={normal='1 - x', tangent='x'}",
                                                 "fields.u.boundary.top={normal='x', tangent='1 - x'}"}));
  EXPECT_LT(run.error(0)->max, 1e-5);
  EXPECT_LT(run.error(1)->max, 1e-5);
  EXPECT_LT(
      Solved(unit_square(spiral + Settings{"fields.u.boundary.all.value=[x - y, x + y - 1]"})).error(1)->max,
      1e-5);
}

TEST(VectorFields, AnElasticSolidHasItsTwoWaveSpeeds) {
  const Solved run(
      unit_square(periodic + tight +
                  Settings{"fields.u.kind=vector", "fields.u.equation=u_tt = lap(u) + 3*grad(div(u))",
                           "parameters.w=sin(2*pi*(x + y))", "parameters.omega=sqrt(8)*pi",
                           "fields.u.initial=[w, w]", "fields.u.initial_t=[omega*w, -omega*w]",
                           "fields.u.exact=[w, w]*cos(2*omega*t) + [w, -w]*sin(omega*t)", "time.end=0.3"}));
  EXPECT_LT(std::max(run.error(0)->max, run.error(1)->max), 1e-3);
}

}  // namespace
}  // namespace equipde::testing
