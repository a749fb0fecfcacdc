// Any text, as the formulas of a small case, is refused with an InputError or lowers to a valid program.
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "data/error.hpp"
#include "solver/engine/lowering.hpp"
#include "solver/equations/stiffness.hpp"
#include "solver/equations/system.hpp"
#include "solver/operator.hpp"

namespace equipde {
namespace {

/// One formula per line: u's rate, a parameter, initial data, a wall's and the edge's gradient, the domain,
/// what is added to the left of the equation, a definition, and a vector's rate.
Case case_from(const std::string& text) {
  std::istringstream lines(text);
  const auto next = [&](const std::string& before, const std::string& otherwise) {
    std::string line;
    return Formula{before + (std::getline(lines, line) ? line : otherwise), "input"};
  };
  Case problem{.grid = {{0, 5, false}, {0, 4, true}, 0.25}};
  Unknown u{"u", next("= ", "")};
  problem.parameters.push_back({"k", {next("", "1 + x")}});
  u.initial = {next("", "0")};
  u.walls.front().formula = next("", "0");
  u.edge.formula = next("", "0");
  if (const Formula domain = next("", ""); !domain.value.empty()) problem.domain = domain;
  u.equation.value.insert(0, next("u_t", "").value);
  problem.tables.push_back({"f", "input", {{0, 1}, {1, 3}, {4, -2}}});
  problem.unknowns.push_back(u);
  Unknown defined{.name = "m", .equation = next("m = ", "u^2"), .is_defined = true};
  if (text.size() % 2 == 0) defined.walls.front() = {Wall::Kind::value, {"1", "input"}};
  problem.unknowns.push_back(defined);
  const Formula rate = next("v_t = ", "-v");
  for (const Axis axis : {Axis::x, Axis::y}) {
    problem.unknowns.push_back({.name = axis == Axis::x ? "v_x" : "v_y",
                                .equation = rate,
                                .initial = {{"0", "input"}},
                                .component = Unknown::Component{"v", axis}});
  }
  return problem;
}

void check(const Case& problem) {
  static const Operator op = load_operator("fd4");
  const System system(problem);
  for (const Equation& equation : system.equations) {
    const std::optional rate = equation.rate.value;
    const Expr bound = stiffness(system.without_noise(*rate), op.certificate, problem.grid.spacing);
    const LoweredProgram lowered =
        lower(*system.tree, {&rate, 1}, {&bound, 1}, op.stencils, problem.grid.spacing);
    if (reach(lowered.program) > system.reach(op.stencils.radius())) std::abort();
  }
}

}  // namespace
}  // namespace equipde

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    equipde::check(equipde::case_from({bytes, bytes + size}));
  } catch (const equipde::InputError&) {
    return 0;
  }
  return 0;
}
