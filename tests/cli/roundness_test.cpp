#include "solver/analysis/roundness.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <regex>

#include "tests/cli/program.hpp"
#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::array page_operators{"fd2", "iso2", "iso4", "fd8", "learned"};
constexpr std::array page_cases{std::pair{"ring-wave", 0.05}, std::pair{"growing-front", 0.5},
                                std::pair{"curvature-flow", 0.0}};

/// The page has a table of out-of-roundness and then one of radii, with a column for each case.
void expect_on_page(std::size_t column, std::string_view name, double radius, double out_of_roundness) {
  SCOPED_TRACE(fmt::format("{} with {}", page_cases[column].first, name));
  std::ifstream page(EQUIPDE_SOURCE_DIR "/docs/roundness.md");
  const std::regex row(fmt::format(R"(\| `{}` \| (\S+) \| (\S+) \| (\S+) \|)", name));
  std::vector<double> figures;
  for (std::string line; std::getline(page, line);) {
    if (std::smatch cells; std::regex_match(line, cells, row))
      figures.push_back(std::stod(cells[column + 1]));
  }
  ASSERT_EQ(figures.size(), 2);
  EXPECT_NEAR(out_of_roundness, figures[0], 0.1 * figures[0]);
  EXPECT_NEAR(radius, figures[1], 0.01);
}

std::optional<Contour> contour_of(const std::string& formula, double level) {
  const Case problem =
      unit_square({"grid.x=[0,48]", "grid.y=[0,48]", "grid.cells=[48,48]", "fields.u.initial=" + formula});
  return outer_contour(Simulation(problem, Device::cpu).field(0), problem.grid, level);
}

TEST(Roundness, AnEllipseGivesTheDifferenceOfItsSemiAxesWhereverItLies) {
  for (const double sign : {1, -1}) {
    const auto contour = contour_of(fmt::format("{} * exp(-((x - 22.3)/8.5)^2 - ((y - 25.9)/8)^2)", sign),
                                    sign * std::exp(-1));
    ASSERT_TRUE(contour);
    EXPECT_NEAR(contour->out_of_roundness(), 0.5, 1e-4);
  }
}

TEST(Roundness, ARingGivesItsOuterCircle) {
  const auto contour = contour_of("exp(-((hypot(x - 24.2, y - 23.5) - 10) / 3)^2)", std::exp(-1));
  ASSERT_TRUE(contour);
  EXPECT_NEAR(contour->mean_radius(), 13, 1e-5);
  EXPECT_LT(contour->out_of_roundness(), 1e-4);
}

TEST(Roundness, AnOpenOrMissingContourHasNone) {
  EXPECT_FALSE(contour_of("x", 20));
  EXPECT_FALSE(contour_of("x", 100));
}

TEST(Roundness, ThePageHasThePresentFigures) {
  for (std::size_t column = 0; column < page_cases.size(); ++column) {
    const auto [case_name, level] = page_cases[column];
    for (const std::string name : page_operators) {
      const Case problem = example(std::string("roundness/") + case_name, {"solver.operator=" + name});
      const Contour contour = outer_contour(Solved(problem).field(0), problem.grid, level).value();
      expect_on_page(column, name, contour.mean_radius(), contour.out_of_roundness());
    }
  }
}

using CompareRoundness = ProgramTest;

TEST_F(CompareRoundness, ReportsAndDrawsTheCircleThatCurvatureFlowLeaves) {
  const std::string command =
      "compare '" EQUIPDE_SOURCE_DIR
      "/examples/roundness/curvature-flow.toml' -o out --overwrite --operators fd8 --set time.end=2 ";
  const Summary summary = run_json(command + "--roundness 0");
  EXPECT_NEAR(summary["reference_contour"]["mean_radius_cells"], std::sqrt(400 - 2 * 2), 1e-4);
  EXPECT_NEAR(summary["operators"][0]["contour"]["mean_radius_cells"], std::sqrt(400 - 2 * 2), 1e-3);
  EXPECT_THAT(read("out/roundness.png"), StartsWith("\x89PNG"));
  EXPECT_THAT(read("out/comparison.csv"), HasSubstr(",mean_radius_cells,out_of_roundness_cells,failure\n"));

  const Outcome outcome = run(command + "--roundness 5");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("no closed contour"));
}

using SlowRoundness = ProgramTest;

TEST_F(SlowRoundness, ThePagesCommandGivesItsFigures) {
  const std::string command = fmt::format("bash '{}/scripts/roundness.sh' '{}' '{}' >/dev/null",
                                          EQUIPDE_SOURCE_DIR, EQUIPDE_PROGRAM, path("out").string());
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  for (std::size_t column = 0; column < page_cases.size(); ++column) {
    const std::string table = read(fmt::format("out/{}/comparison.csv", page_cases[column].first));
    for (const char* name : page_operators) {
      std::smatch cells;
      ASSERT_TRUE(
          std::regex_search(table, cells, std::regex(fmt::format("\n{},.*,([^,\n]+),([^,\n]+),\n", name))));
      expect_on_page(column, name, std::stod(cells[1]), std::stod(cells[2]));
    }
  }
}

}  // namespace
}  // namespace equipde::testing
