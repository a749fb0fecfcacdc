// Equations other than heat, on the same engine.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "solver/equations/stiffness.hpp"
#include "solver/equations/system.hpp"
#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

TEST(Equations, AllenCahnDropletShrinksByItsCurvature) {
  for (const std::string scheme : {"auto", "euler"}) {
    const Solved run(example("allen-cahn", {"time.scheme=" + scheme}));
    const double area = 4 * (mean_of(run.field(0)) + 1) / 2;
    // The diffuse edge adds π² κ / 6 to the square of the radius.
    EXPECT_NEAR(area / M_PI, 0.36 - 2 * 0.001 * 100 + M_PI * M_PI * 0.001 / 6, 1e-3) << scheme;
  }
}

TEST(Equations, NestedLaplacianDampsAModeAtTheFourthPower) {
  for (const std::string scheme : {"auto", "euler"}) {
    for (const Settings& walls :
         {Settings{R"(grid.periodic=["x","y"])"},
          Settings{"fields.u.boundary.left.value=0", "fields.u.boundary.right.value=0"}}) {
      const Solved run(unit_square(walls + Settings{"fields.u.equation=u_t = -lap(lap(u))",
                                                    "fields.u.initial=sin(2*pi*x)*cos(2*pi*y)",
                                                    "fields.u.exact=sin(2*pi*x)*cos(2*pi*y)*exp(-64*pi^4*t)",
                                                    "time.end=1e-4", "time.scheme=" + scheme}));
      EXPECT_LT(run.max_error(), 2e-4) << scheme;
    }
  }
}

TEST(Equations, CahnHilliardKeepsItsMassAndSeparates) {
  const Case problem = unit_square({"fields.u.equation=u_t = lap(u^3 - u - 0.001*lap(u))",
                                    "fields.u.initial=0.1 + 0.1*sin(20*x)*cos(13*y*x)", "time.end=0.05"});
  const Field end = Solved(problem).field(0);
  EXPECT_NEAR(mean_of(end), mean_of(Simulation(problem).field(0)), 1e-13);
  EXPECT_NEAR(extent_of(end.values).width(), 2, 0.15);
}

TEST(Equations, CoupledFieldsRotateIntoEachOtherAsTheyDiffuse) {
  const Solved run(unit_square(
      {"fields.u.equation=2*u_t = 2*lap(u) - 60*v", "fields.v.equation=v_t = lap(v) + 30*u",
       "fields.u.initial=cos(pi*x)", "fields.v.initial=0", "fields.u.exact=cos(pi*x)*cos(30*t)*exp(-pi^2*t)",
       "fields.v.exact=cos(pi*x)*sin(30*t)*exp(-pi^2*t)", "time.end=0.1", "time.tolerance=1e-7"}));
  EXPECT_LT(run.error(0)->max, 5e-5);
  EXPECT_LT(run.error(1)->max, 5e-5);
}

TEST(Equations, OfAnyOrderInTimeWithVaryingCoefficients) {
  for (const Settings& equation :
       {Settings{"fields.u.equation=(1 + x + t)*u_t + u = 0", "fields.u.exact=(1 + x)/(1 + x + t)"},
        Settings{"fields.u.equation=u_tt + 2*x*u_t = -(1 + x^2)*u", "fields.u.initial_t=-x",
                 "fields.u.exact=exp(-x*t)*cos(t)"},
        Settings{"fields.u.equation=u_tt = -2*u_t - u", "fields.u.exact=(1 + t)*exp(-t)"},
        Settings{"fields.u.equation=u_ttt = 6*y", "fields.u.initial_tt=2", "fields.u.exact=1 + t^2 + y*t^3"},
        Settings{"fields.u.equation=u*u_t = v_t", "fields.v.equation=v_t = x", "fields.v.initial=0",
                 "fields.u.exact=sqrt(1 + 2*x*t)"}}) {
    const Solved run(unit_square(
        equation + Settings{"fields.u.initial=1", "grid.cells=[4,4]", "time.end=1", "time.tolerance=1e-9"}));
    EXPECT_LT(run.max_error(), 1e-5) << equation.front();
  }
}

TEST(Equations, AFixedWallAlsoFixesTheTimeDerivative) {
  const Solved run(unit_square({"fields.u.equation=u_tt = 0.2*lap(u_t)", "fields.u.initial=0",
                                "fields.u.initial_t=x + sin(pi*x)", "fields.u.boundary.left.value=0",
                                "fields.u.boundary.right.value=t",
                                "fields.u.exact=x*t + sin(pi*x) * (1 - exp(-0.2*pi^2*t))/(0.2*pi^2)",
                                "time.end=1", "time.tolerance=1e-7"}));
  EXPECT_LT(run.max_error(), 2e-5);
}

TEST(Equations, TransportCrossesAPeriodicSeam) {
  const Solved run(
      unit_square({R"(grid.periodic=["x","y"])", "fields.u.equation=u_t = -grad_dot(u, x + 2*t*y)",
                   "fields.u.initial=sin(2*pi*x)*cos(2*pi*y)",
                   "fields.u.exact=sin(2*pi*(x - t))*cos(2*pi*(y - t^2))", "time.end=0.7"}));
  EXPECT_LT(run.max_error(), 1e-3);
}

TEST(Noise, IsWhiteWithVarianceTOverHSquared) {
  for (const auto& [cells, side] : {std::pair{"[48,48]", 48.0}, {"[96,96]", 96.0}}) {
    const Solved run(
        unit_square({"fields.u.equation=u_t = noise()", "fields.v.equation=v_t = noise() - noise()",
                     "fields.v.initial=0", std::string("grid.cells=") + cells, "time.end=0.5", "time.dt=0.01",
                     "integrals.uu=u^2", "integrals.vv=v^2", "integrals.uv=u*v"}));
    const double variance = 0.5 * side * side;
    const double spread = 4 * std::sqrt(2.0) / side;  // four standard errors
    EXPECT_NEAR(run.integral(0) / variance, 1, spread);
    EXPECT_NEAR(run.integral(1) / (2 * variance), 1, spread);
    EXPECT_NEAR(run.integral(2) / variance, 0, spread);
  }
}

TEST(Noise, InInitialDataIsStandardNormalAndFollowsTheSeed) {
  const Settings noisy{"fields.u.initial=noise()", "grid.cells=[200,200]", "integrals.mean=u",
                       "integrals.square=u^2", "integrals.fourth=u^4"};
  const Simulation run(unit_square(noisy), Device::cpu);
  EXPECT_NEAR(run.integral(0), 0, 0.02);
  EXPECT_NEAR(run.integral(1), 1, 0.03);
  EXPECT_NEAR(run.integral(2), 3, 0.2);
  EXPECT_EQ(Simulation(unit_square(noisy)).field(0).values, run.field(0).values);
  EXPECT_NE(Simulation(unit_square(noisy + Settings{"solver.seed=1"})).field(0).values, run.field(0).values);
}

/// The rate of u = xy with exact walls, from one short Euler step.
Field rate_on_bilinear_field(const std::string& rate) {
  const Case problem = unit_square({"fields.u.equation=u_t = " + rate, "grid.cells=[5,5]",
                                    "fields.u.initial=x*y", "fields.u.boundary.all.value=x*y",
                                    "time.scheme=euler", "time.end=1e-6", "time.dt=1e-6", "time.frames=1"});
  Field change = Solved(problem).field(0);
  const Field start = Simulation(problem).field(0);
  for (std::size_t cell = 0; cell < change.values.size(); ++cell)
    change.values[cell] = (change.values[cell] - start.values[cell]) / 1e-6;
  return change;
}

TEST(Equations, InvariantsAreExactOnABilinearFieldCornersIncluded) {
  for (const std::string residual :
       {"lap(u)", "hess_sq(u) - 2", "grad_hess_grad(u) - 2*x*y", "grad_sq(u) - x^2 - y^2",
        "grad_dot(u, x + 3*y) - y - 3*x", "grad_cross(u, x + 3*y) - 3*y + x", "dx(u^2) - 2*x*y^2"}) {
    EXPECT_LT(extent_of(rate_on_bilinear_field(residual).values).magnitude(), 1e-9) << residual;
  }
}

/// A random formula as an equation has it, and the same with u and its derivatives written out.
std::pair<std::string, std::string> random_formula(std::mt19937& random, int depth) {
  const std::vector<std::pair<std::string, std::string>> leaves{
      {"u", "(x*y)"},   {"x", "x"},           {"y", "y"},           {"0.7", "0.7"},
      {"(2 + t)", "2"}, {"dy(u*x)", "(x^2)"}, {"dx(u*y)", "(y^2)"}, {"hess_sq(u)", "2"}};
  if (depth == 0) return leaves[random() % leaves.size()];
  const std::vector<std::string> shapes{"({0} + {1})",
                                        "({0} - {1})",
                                        "({0} * {1})",
                                        "(-{0})",
                                        "({0} / 3)",
                                        "(0.3*{0} - {1} + 2*{0})",
                                        "({0} + 0.5*({1} - {0}))",
                                        "sin({0})"};
  const auto shape = fmt::runtime(shapes[random() % shapes.size()]);
  const auto a = random_formula(random, depth - 1);
  const auto b = random_formula(random, static_cast<int>(random() % depth));
  return {fmt::format(shape, a.first, b.first), fmt::format(shape, a.second, b.second)};
}

TEST(Lowering, RandomEquationsGiveTheirValueWrittenOut) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 300; ++trial) {
    const auto [rate, written_out] = random_formula(random, 1 + trial % 5);
    const Field expected =
        Simulation(unit_square({"grid.cells=[5,5]", "fields.u.exact=0*x + " + written_out})).exact(0).value();
    ASSERT_LT(largest_difference(rate_on_bilinear_field(rate), expected), 1e-8) << rate;
  }
}

TEST(Stiffness, OfAReactionIsTheSizeOfItsSlope) {
  for (const std::string f :
       {"U^3 - U", "1/U",     "U^1.7",   "2^U",     "min(U, 1)", "max(2*U, 0)", "atan2(U, 2) + atan2(3, U)",
        "abs(U)",  "sqrt(U)", "exp(U)",  "log(U)",  "sin(U)",    "cos(U)",      "tan(U)",
        "asin(U)", "acos(U)", "atan(U)", "sinh(U)", "cosh(U)",   "tanh(U)",     "erf(U)",
        "erfc(U)"}) {
    // Adding 5 u makes the sign of the slope count.
    const System system(unit_square({"fields.U.equation=U_t = 5*U + " + f, "fields.U.initial=0"}));
    const auto at = [&](Expr root, double u) {
      std::vector<double> values(system.tree->size());
      for (const NodeId id : system.tree->below({&root.id, 1})) {
        const Node& node = (*system.tree)[id];
        values[id] = node.kind == Node::Kind::slot
                         ? u
                         : (node.a < 0 ? node.value : apply(node.op(), values[node.a], values[node.b]));
      }
      return values[root.id];
    };
    const Expr rate = std::ranges::find(system.equations, "U", &Equation::name)->rate.value;
    EXPECT_NEAR(at(stiffness(rate, {}, 1), 0.6), std::abs(at(rate, 0.6 + 1e-6) - at(rate, 0.6 - 1e-6)) / 2e-6,
                1e-7)
        << f;
  }
}

}  // namespace
}  // namespace equipde::testing
