#include "solver/equations/cell_means.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>
#include <random>
#include <regex>

#include "solver/expressions/parser.hpp"
#include "solver/expressions/quadrature.hpp"
#include "tests/solver/solving.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/thread_processes.hpp"

namespace equipde::testing {
namespace {

constexpr double pi = std::numbers::pi;

Field initial_cells(const Settings& settings) {
  const System system(unit_square(settings));
  return sample_cells(system.equations.front().initial.value, system.grid);
}

double first_integral(const Settings& settings) { return Solved(unit_square(settings)).integral(0); }

TEST(CellMeans, RandomShapesHaveTheirTrueTotalsInAnyUnits) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 21; ++trial) {
    const double unit = std::pow(10, uniform(-6, 4));
    const double height = std::pow(10, uniform(-9, 9));
    const double low = uniform(-3, 3) * unit;
    const double angle = uniform(0, pi);
    // In cells of a 16 by 16 grid. Smooth shapes stay below the size that centres resolve.
    const double size = std::pow(10, uniform(-3, trial % 7 < 4 ? 0.5 : -0.3));
    const double aspect = uniform(0.2, 1);
    const std::array<std::pair<std::string, double>, 7> shapes{{
        {"p^2 + q^2 < 1", pi},
        {"(abs(p) < 1) * (abs(q) < 1)", 4},
        {"(p > 0) * (q > 0) * (p + q < 1) * (1 + p)", 2.0 / 3},
        {"0.95 < hypot(p, q) < 1", pi * (1 - 0.95 * 0.95)},
        {"exp(-(p^2 + q^2) / 2)", 2 * pi},
        {"max(0, 1 - hypot(p, q))", pi / 3},
        {"where(p > 0, exp(-(p^2 + q^2)), 0)", pi / 2},
    }};
    const auto& [shape, area] = shapes[trial % 7];
    const double h = unit / 16;
    const double centre_x = low + uniform(6, 10) * h;
    const double centre_y = low + uniform(6, 10) * h;
    const std::string offset = fmt::format("[x - {}, y - {}] / {}", centre_x, centre_y, size * h);
    const Field cells = initial_cells(
        {fmt::format("grid.x=[{}, {}]", low, low + unit), fmt::format("grid.y=[{}, {}]", low, low + unit),
         "grid.cells=[16, 16]", fmt::format("parameters.p=dot({0}, [cos({1}), sin({1})])", offset, angle),
         fmt::format("parameters.q=dot({0}, [-sin({1}), cos({1})]) / {2}", offset, angle, aspect),
         fmt::format("fields.u.initial={} * ({})", height, shape)});
    EXPECT_NEAR(mean_of(cells) * 256 / (height * area * size * size * aspect), 1, 1e-5)
        << trial << ": " << shape << " of size " << size;
  }
}

TEST(CellMeans, ResolvedDataAndJumpsOnFacesStayFormulas) {
  for (const std::string data :
       {"cos(32*pi*x + 1) * sin(29*pi*y)", "exp(-(x^2 + (y - 0.4)^2) * 32^2 / 2)", "1/x",
        "log(hypot(x - 0.5, y - 0.5))", "(x < 3/32) * (y >= 0.1 + 0.15) * exp(x)",
        "where(x < 0.3, 1 + (0.3 - x)^4, 1)", "sin(1e7 * x * y + 1e6 * x)"}) {
    const System system(unit_square({"fields.u.initial=" + data}));
    EXPECT_FALSE(system.equations.front().initial.value.depends(on_cell_data)) << data;
  }
}

TEST(CellMeans, AMirrorImageStaysOne) {
  const Field cells =
      initial_cells({"grid.cells=[15, 15]", "fields.u.initial=hypot(abs(x - 0.5) - 0.2, y - 0.5) <= 2/15"});
  for (int y = 0; y < 15; ++y) {
    for (int x = 0; x < 15; ++x) {
      EXPECT_NEAR(cells.at(x, y), cells.at(14 - x, y), 1e-10);
      EXPECT_NEAR(cells.at(x, y), cells.at(x, 14 - y), 1e-10);
    }
  }
}

TEST(CellMeans, ASegmentHasItsTrueMean) {
  Tree tree;
  const Expr formula =
      Parser(tree).parse({"floor(10*y) + x * (0.31 < y < 0.310001) * 1e6", "here"}).scalar("it");
  EXPECT_NEAR(Quadrature(formula, {{0, 2}, {0, 1}}, {}).mean_along(Axis::y, {{2, 2}, {0, 1}}), 4.5 + 2, 1e-7);
}

TEST(CellMeans, HeatIsConservedWhereACellCutsBothSourceAndCapacity) {
  const Settings body{"parameters.c=where(x < 0.51, 5, 1)", "parameters.q=(0.4 < x < 0.52) * (y < 0.3)",
                      "integrals.heat=c*u"};
  for (const std::string equation : {"c*u_t = lap(u) + q", "u_t = lap(u)/c + q/c", "u_t = 2*q/c/2 + lap(u)/c",
                                     "c*u_t = lap(u) + (0.4 < x < 0.52) * (u > -1) * q"})
    EXPECT_NEAR(first_integral(body + Settings{"fields.u.equation=" + equation}), 0.036 * 0.01, 1e-13)
        << equation;
}

TEST(CellMeans, ASourceDividedByItsIntegralHasUnitPower) {
  EXPECT_NEAR(first_integral({"parameters.q=hypot(x - 0.5, y - 0.5) < 0.01", "integrals.heat=u",
                              "fields.u.equation=u_t = lap(u) + q / integral(q)"}),
              0.01, 1e-13);
}

TEST(CellMeans, OnlyThePartOfACellInTheDomainCounts) {
  const Settings disc{"grid.domain=hypot(x - 0.5, y - 0.5) < 0.4"};
  const Field cells = initial_cells(
      disc + Settings{"fields.u.initial=(x < 0.49) + (sqrt(0.16 - (x - 0.5)^2 - (y - 0.5)^2) >= 0)"});
  for (int x = 3; x < 29; ++x) EXPECT_NEAR(cells.at(x, 16), 1 + std::clamp(0.49 * 32 - x, 0.0, 1.0), 1e-9);
}

TEST(CellMeans, AWallPatchHasItsPowerOnTwoMaterialsAndWhenItResponds) {
  EXPECT_NEAR(
      first_integral({"parameters.k=where(y < 0.51, 3, 1)", "fields.u.equation=u_t = div_grad(k, u)",
                      "fields.u.boundary.right={gradient = '(0.45 < y < 0.52) / k'}", "integrals.heat=u"}),
      0.07 * 0.01, 1e-12);
  EXPECT_NEAR(first_integral({"fields.u.boundary.top={gradient = '(0.5 < x < 0.51) * 1e-6 * (1e6 - u)'}",
                              "integrals.heat=u"}),
              0.01 * 0.01, 1e-10);
}

TEST(Layers, AnyThicknessHasItsTrueResistance) {
  // The first layer lies between the wall and the first centre.
  for (const std::string axis : {"x", "y"}) {
    const bool is_x = axis == "x";
    const Solved solved(unit_square(
        {"grid.cells=[8, 8]", "parameters.s=" + axis, "time.end=40",
         "parameters.k=where(0.01 < s < 0.02, 0.01, where(0.49 < s < 0.490001, 1e-6, where(s > 0.97, 3, 1)))",
         "fields.u.equation=u_t = div_grad(k, u)",
         fmt::format("fields.u.boundary.{}={{value = 0}}", is_x ? "left" : "bottom"),
         fmt::format("fields.u.boundary.{}={{value = 2.969999}}", is_x ? "right" : "top"),
         "fields.u.exact=s + 0.99 + 0.999999 * (s > 0.49)"}));
    EXPECT_LT(solved.max_error(), 1e-6) << axis;
  }
}

TEST(Layers, AFoilAlongTheGridConductsAndATiltedOneNamesTheCellsThatItNeeds) {
  const auto foil = [](const std::string& distance) {
    return Settings{fmt::format("parameters.k=1 + 999 * (abs({}) < 0.005)", distance),
                    "fields.u.equation=k*u_t = div_grad(k, u)",
                    "fields.u.initial=x",
                    "time.end=1e-9",
                    "fields.u.boundary.right={value = 2}",
                    "integrals.heat=k*u"};
  };
  // The gradient over the last half cell is 65, and the mean of k is 10.99.
  const Simulation start(unit_square(foil("y - 0.501")), Device::cpu);
  EXPECT_NEAR((first_integral(foil("y - 0.501")) - start.integral(0)) / 1e-9, 65 * 10.99, 0.01);

  for (const auto& [distance, thickness] : {std::pair{"x - y - 0.01", 0.00707}, {"y - 0.3 - 0.05*x", 0.01}}) {
    const std::string message = refusal_of([&] { const System system(unit_square(foil(distance))); });
    std::smatch cells;
    ASSERT_TRUE(std::regex_search(message, cells, std::regex(R"(cells = \[(\d+), \1\])"))) << message;
    EXPECT_NEAR(std::stoi(cells.str(1)) * thickness, 8, 2.5) << message;
  }
  EXPECT_NO_THROW(System(unit_square(foil("(x - y - 0.01) / 20"))));
  EXPECT_NO_THROW(System(unit_square(foil("hypot(x - 0.5, y - 0.5)"))));
}

TEST(CellMeans, ProcessesGiveTheSameBits) {
  const Case problem =
      unit_square({"grid.y=[0, 16]", "grid.cells=[8, 128]", "grid.periodic=['y']", "time.end=0.02",
                   "parameters.k=1 + 9 * (hypot(x - 0.5, y - 8) < 0.4) - 0.9 * (y < 0.01)",
                   "fields.u.equation=k*u_t = div_grad(k, u) + exp(-((x - 0.3)^2 + (y - 15)^2) / 0.02^2)",
                   "fields.u.initial=sin(x + y) * (y < 5.3)", "fields.u.boundary.left={value = 'y > 10.7'}"});
  const Field alone = Solved(problem).field(0);
  const auto errors = run_as_processes(3, [&](Communicator& processes) {
    Simulation shared(problem, Device::cpu, processes);
    for (const double frame : problem.time.frames) shared.advance_to(frame);
    const Field field = shared.field(0);
    if (processes.leads()) {
      EXPECT_EQ(field.values, alone.values);
    }
  });
  EXPECT_THAT(errors, ::testing::Each(""));
}

}  // namespace
}  // namespace equipde::testing
