#include "solver/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/error.hpp"
#include "solver/calculus.hpp"
#include "solver/parser.hpp"
#include "solver/stiffness.hpp"

namespace equipde {
namespace {

class SystemReader {
 public:
  SystemReader(const Case& problem, Tree& tree) : problem_(problem), tree_(tree), parser_(tree) {
    for (int f = 0; f < std::ssize(problem.unknowns); ++f) {
      parser_.define(problem.unknowns[f].name, tree.slot(f), problem.unknowns[f].equation.where);
    }
    for (const Parameter& parameter : problem.parameters) undefined_.emplace(parameter.name, &parameter);
    for (const Parameter& parameter : problem.parameters) define(parameter.name);
  }

  Equation read(const Unknown& unknown) {
    Equation equation{
        unknown.name, {rate(unknown), unknown.equation.where}, data(unknown.initial, "initial data")};
    if (unknown.exact) equation.exact = data(*unknown.exact, "an exact solution");
    for (const Side side : all_sides) {
      const Wall wall =
          problem_.grid.along(normal_of(side)).periodic ? Wall{} : unknown.walls[index_of(side)];
      equation.walls[index_of(side)] = {wall.kind, data(wall.formula, "wall data")};
    }
    return equation;
  }

 private:
  /// Defines a parameter after those that it uses, so their order in the file does not matter.
  void define(std::string_view name) {
    const auto found = undefined_.find(name);
    if (found == undefined_.end()) return;
    const Parameter& parameter = *found->second;
    if (std::ranges::count(in_progress_, name) > 0) {
      throw InputError(parameter.formula.where,
                       fmt::format("parameter \"{}\" is defined in terms of itself", name));
    }
    if (std::ssize(in_progress_) >= Parser::max_depth) {
      throw InputError(parameter.formula.where,
                       fmt::format("parameters are nested more than {} deep", Parser::max_depth));
    }
    in_progress_.push_back(name);
    for (const std::string_view used : Parser::names_in(parameter.formula.value)) define(used);
    in_progress_.pop_back();
    parser_.define(parameter.name, data(parameter.formula, "a parameter").value, parameter.formula.where);
    undefined_.erase(name);
  }

  /// A formula in x, y, t and the parameters.
  Located<Expr> data(const Formula& formula, std::string_view role) {
    const Expr value = parser_.parse(formula);
    if (value.depends(on_slots)) {
      throw InputError(formula.where,
                       fmt::format("{} may use x, y, t and parameters, but not a field", role));
    }
    if (value.node().nesting > 0) {
      throw InputError(formula.where, fmt::format("{} may not use an invariant such as lap", role));
    }
    if (!std::isfinite(value.constant().value_or(0)))
      throw InputError(formula.where, "the value is not a finite number");
    return {value, formula.where};
  }

  /// Solves `a * u_t = F` for u_t.
  Expr rate(const Unknown& unknown) {
    const auto& [text, where] = unknown.equation;
    const std::string derivative = unknown.name + "_t";
    const auto refuse_form = [&] {
      return InputError(unknown.equation.where,
                        fmt::format(R"(write the equation as "{} = ...")", derivative));
    };
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw refuse_form();
    const std::string left_text = text.substr(0, equals);
    for (const std::string_view name : Parser::names_in(left_text)) {
      if (name.starts_with(derivative + "t"))
        throw InputError(where,
                         fmt::format("{} is not supported yet; only first time derivatives are", name));
    }

    const Expr right = parser_.parse({text.substr(equals + 1), where});
    const Expr placeholder = tree_.slot(static_cast<int>(problem_.unknowns.size()));
    parser_.define(derivative, placeholder, where);
    const Expr left = parser_.parse({left_text, where});
    parser_.forget(derivative);
    const std::optional<Expr> factor = factor_of(left, placeholder);
    if (!factor || factor->depends(on_slots) || factor->constant() == 0) throw refuse_form();
    const Expr result = right / *factor;
    check(result, where);
    return result;
  }

  void check(Expr rate, const std::string& where) const {
    const std::vector<NodeId> nodes = tree_.below({&rate.id, 1});
    if (std::ssize(nodes) > System::max_operations) {
      throw InputError(where,
                       fmt::format("the equation has more than {} operations", System::max_operations));
    }
    const auto is_undefined = [&](NodeId id) {
      const Expr part{&tree_, id};
      return !std::isfinite(part.node().value) || (part.node().is(Op::divide) && part.b().constant() == 0);
    };
    if (std::ranges::any_of(nodes, is_undefined)) {
      throw InputError(where, "the equation divides by zero, or a constant in it is not a finite number");
    }
    if (rate.node().nesting > System::max_nesting) {
      throw InputError(where, fmt::format("invariants are nested more than {} deep", System::max_nesting));
    }
  }

  const Case& problem_;
  Tree& tree_;
  Parser parser_;
  std::map<std::string_view, const Parameter*> undefined_;
  std::vector<std::string_view> in_progress_;
};

}  // namespace

System::System(const Case& problem) {
  SystemReader reader(problem, *tree);
  for (const Unknown& unknown : problem.unknowns) {
    const Equation& equation = equations.emplace_back(reader.read(unknown));
    nesting = std::max(nesting, equation.rate.value.node().nesting);
    const auto diffusivity = diffusivity_of(equation.rate.value, tree->slot(size() - 1));
    if (diffusivity && diffusivity->constant().value_or(0) < 0) {
      throw InputError(
          equation.rate.where,
          fmt::format("the diffusivity {} is negative, so the shortest waves would grow without bound",
                      *diffusivity->constant()));
    }
  }
}

bool System::has_moving_walls() const {
  return std::ranges::any_of(equations, [](const Equation& equation) {
    return std::ranges::any_of(equation.walls,
                               [](const auto& wall) { return wall.data.value.depends(on_arguments); });
  });
}

bool System::depends_on_time() const {
  return has_moving_walls() || std::ranges::any_of(equations, [](const Equation& equation) {
           return equation.rate.value.depends(on_arguments);
         });
}

Expr System::stiffness(const Certificate& certificate, double spacing) const {
  std::optional<Expr> largest;
  for (const Equation& equation : equations) {
    const Expr own = equipde::stiffness(equation.rate.value, certificate, spacing);
    largest = largest ? call(Op::max, *largest, own) : own;
  }
  return *largest;
}

}  // namespace equipde
