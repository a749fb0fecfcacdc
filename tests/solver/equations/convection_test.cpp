// Walls whose gradient depends on their own value, and walls that move in time.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

/// The root of a rising function.
template <class Function>
double root_of(const Function& function, double low, double high) {
  for (int halving = 0; halving < 100; ++halving)
    (function((low + high) / 2) < 0 ? low : high) = (low + high) / 2;
  return low;
}

TEST(Convection, SteadyProfileIsLinearOnEveryWallWithEveryOperator) {
  const std::vector<std::array<std::string, 3>> cold_convective_exact{
      {"left", "right", "x"}, {"right", "left", "1 - x"}, {"bottom", "top", "y"}, {"top", "bottom", "1 - y"}};
  for (const std::string& op : builtin_operator_names()) {
    for (const auto& [cold, convective, exact] : cold_convective_exact) {
      const Solved run(
          unit_square({"solver.operator=" + op, "grid.cells=[9,9]", "time.end=10", "time.scheme=euler",
                       "fields.u.exact=" + exact, "fields.u.boundary." + cold + ".value=0",
                       "fields.u.boundary." + convective + ".gradient=2 - u"}));
      EXPECT_LT(run.max_error(), 1e-12) << op << " " << convective;
    }
  }
}

TEST(Convection, IsSecondOrderWithCoefficientsThatVaryInSpaceAndTime) {
  const std::string u = "(2 + sin(x + 0.3)*cos(2*y + 0.5)*exp(-5*t))";
  const std::string ux = "cos(x + 0.3)*cos(2*y + 0.5)*exp(-5*t)";
  const std::string uy = "(-2*sin(x + 0.3)*sin(2*y + 0.5)*exp(-5*t))";
  const Settings walls{"fields.u.initial=" + u,
                       "fields.u.exact=" + u,
                       "fields.u.boundary.left.value=" + u,
                       fmt::format("fields.u.boundary.right.gradient={} - (1 + y + t)*(u - {})", ux, u),
                       fmt::format("fields.u.boundary.top.gradient={} - 0.1*(u^4 - {}^4)", uy, u),
                       fmt::format("fields.u.boundary.bottom.gradient=-{} - 3*(u - {})", uy, u),
                       "time.end=0.05",
                       "time.tolerance=1e-8"};
  const double coarse = Solved(unit_square(walls)).max_error();
  const double fine = Solved(unit_square(walls + Settings{"grid.cells=[64,64]"})).max_error();
  EXPECT_NEAR(std::log2(coarse / fine), 2, 0.3) << coarse << " " << fine;
}

TEST(Convection, IsStableAtACellBiotNumberOfAThousand) {
  for (const std::string& op : builtin_operator_names()) {
    for (const auto& [nx, ny] : {std::pair{1, 1}, {1, 2}, {2, 2}, {2, 3}, {3, 3}, {16, 16}}) {
      const std::string cells = fmt::format("[{},{}]", nx, ny);
      const Solved run(unit_square({"solver.operator=" + op, "grid.cells=" + cells,
                                    fmt::format("grid.x=[0,{}]", 1.0 * nx / ny), "time.scheme=euler",
                                    "time.end=20", "fields.u.initial=sin(40*x*y)",
                                    "fields.u.boundary.all.gradient=-16000*(u - 5)", "fields.u.exact=5"}));
      EXPECT_LT(run.max_error(), 1e-9) << op << " " << cells;
    }
  }
}

TEST(Convection, OneStepLosesExactlyWhatCrossesTheWall) {
  const Case problem = unit_square({"fields.u.initial=3 + cos(7*x*y)", "fields.u.boundary.top.gradient=-4*u",
                                    "time.scheme=euler", "time.dt=1e-4", "time.end=1e-4", "time.frames=1"});
  const Field before = Simulation(problem).field(0);
  double flux = 0;
  for (int x = 0; x < 32; ++x) flux += -4 * before.at(x, 31) / (1 + 4.0 / 64) / 32;
  EXPECT_NEAR(mean_of(Solved(problem).field(0)) - mean_of(before), 1e-4 * flux, 1e-15);
}

TEST(Radiation, SteadySlabBalancesConductionAtAnyStrength) {
  for (const double strength : {1e-9, 1e-7, 1e-4}) {
    const double surface = root_of(
        [&](double u) { return strength * (std::pow(u, 4) - std::pow(300, 4)) - (1000 - u); }, 300, 1000);
    const Solved run(unit_square(
        {"grid.cells=[8,8]", "fields.u.initial=1000", "fields.u.boundary.left.value=1000", "time.end=20",
         fmt::format("fields.u.boundary.right.gradient=-{}*(u^4 - 300^4)", strength),
         fmt::format("fields.u.exact=1000 + x*({} - 1000)", surface), "time.scheme=euler"}));
    EXPECT_LT(run.max_error(), 1e-8) << strength;
  }
}

TEST(Convection, TurnedCaseGivesTheTurnedResult) {
  const Field first =
      Solved(unit_square({"fields.u.initial=2 + sin(5*x + y*y)", "fields.u.boundary.left.value=2 + y",
                          "fields.u.boundary.top.gradient=-(1 + x)*u",
                          "fields.u.boundary.right.gradient=y - u^4"}))
          .field(0);
  const Field turned = Solved(unit_square({"grid.x=[-1,0]", "fields.u.initial=2 + sin(5*y + x*x)",
                                           "fields.u.boundary.bottom.value=2 - x",
                                           "fields.u.boundary.left.gradient=-(1 + y)*u",
                                           "fields.u.boundary.top.gradient=-x - u^4"}))
                           .field(0);
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 32; ++x) ASSERT_NEAR(turned.at(31 - y, x), first.at(x, y), 1e-11);
  }
}

TEST(Examples, ConvectiveFinMatchesItsSeries) {
  // T = air + Σ c cos(λ y) cosh(λ (L - x)) / cosh(λ L), where λ w tan(λ w) is the Biot number.
  const auto series = [](double x, double y) {
    constexpr double half_width = 0.005;
    constexpr double length = 0.05;
    double sum = 20;
    for (int n = 0; n < 10; ++n) {
      const double z = root_of([](double z) { return z * std::tan(z) - 150 * half_width / 45; },
                               n * std::numbers::pi, (n + 0.5) * std::numbers::pi);
      const double rate = z / half_width;
      sum += 80 * 4 * std::sin(z) / (2 * z + std::sin(2 * z)) * std::cos(rate * y) *
             std::cosh(rate * (length - x)) / std::cosh(rate * length);
    }
    return sum;
  };
  const Solved fin(example("convective-fin"));
  EXPECT_TRUE(fin.is_steady());
  EXPECT_NEAR(fin.probe(0, 0), series(0.05, 0), 0.005);
  EXPECT_NEAR(fin.probe(0, 1), series(0.025, 0.005), 0.005);
}

TEST(MovingWalls, QuadraticSolutionConvergesAtSecondOrder) {
  const auto error = [](int cells) {
    const std::string u = "t + (x^2 + y^2)/4";
    return Solved(unit_square({fmt::format("grid.cells=[{0},{0}]", cells), "fields.u.initial=" + u,
                               "fields.u.exact=" + u, "fields.u.boundary.all.value=" + u, "time.end=0.5",
                               "time.frames=1", fmt::format("time.dt={}", 0.4 / cells)}))
        .max_error();
  };
  // The step is halved with the cells, so an error of first order in either would show.
  EXPECT_GT(std::log2(error(16) / error(32)), 1.9);
  EXPECT_GT(std::log2(error(32) / error(64)), 1.9);
}

}  // namespace
}  // namespace equipde::testing
