#include "solver/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "data/error.hpp"
#include "solver/calculus.hpp"
#include "solver/parser.hpp"
#include "solver/stiffness.hpp"

namespace equipde {
namespace {

/// Convection at a wall raises the spectral radius by less than this.
constexpr double responsive_wall_allowance = 1.2;

std::string derivative_name(const std::string& name, int order) {
  return order == 0 ? name : name + "_" + std::string(order, 't');
}

/// Box and Muller's standard normal.
Expr normal_from(Expr first, Expr second) {
  return call(Op::sqrt, -2 * call(Op::log, first)) * call(Op::cos, 2 * std::numbers::pi * second);
}

class SystemReader {
 public:
  SystemReader(const Case& problem, System& system)
      : problem_(problem), system_(system), tree_(*system.tree), parser_(tree_) {}

  void read() {
    for (const Unknown& unknown : problem_.unknowns) chains_.push_back({declare(unknown, 0)});
    for (int f = 0; f < std::ssize(problem_.unknowns); ++f) {
      const Unknown& unknown = problem_.unknowns[f];
      const int order = order_of(unknown);
      for (int i = 1; i < order; ++i) {
        const int slot = declare(unknown, i);
        system_.equations[slot].derivative_of = chains_[f].back();
        system_.equations[chains_[f].back()].rate.value = tree_.slot(slot);
        chains_[f].push_back(slot);
      }
      unsolved_.emplace(derivative_name(unknown.name, order), f);
    }
    for (const Parameter& parameter : problem_.parameters) undefined_.emplace(parameter.name, &parameter);
    for (const Parameter& parameter : problem_.parameters) define(parameter.name);
    for (int f = 0; f < std::ssize(problem_.unknowns); ++f) read_data(f);
    while (!unsolved_.empty()) solve_for(std::string(unsolved_.begin()->first));
    for (const Integral& integral : problem_.integrals) {
      system_.integrands.push_back({parser_.parse(integral.formula), integral.formula.where});
      check(system_.integrands.back().value, integral.formula.where);
    }
  }

 private:
  /// Gives a slot to a time derivative of the unknown.
  int declare(const Unknown& unknown, int order) {
    const int slot = system_.size();
    const Located<Expr> zero{tree_.constant(0), unknown.equation.where};
    Equation& equation = system_.equations.emplace_back(derivative_name(unknown.name, order), zero, zero);
    equation.walls.fill({Wall::Kind::gradient, zero});
    parser_.define(equation.name, tree_.slot(slot), unknown.equation.where);
    return slot;
  }

  static InputError malformed(const Unknown& unknown) {
    return {unknown.equation.where,
            fmt::format(R"(write the equation as "{0}_t = ..." or "{0}_tt + a*{0}_t = ...")", unknown.name)};
  }

  /// The highest time derivative on the left.
  static int order_of(const Unknown& unknown) {
    const std::string_view text = unknown.equation.value;
    const std::string first = derivative_name(unknown.name, 1);
    int order = 0;
    for (const std::string_view name : Parser::names_in(text.substr(0, text.find('=')))) {
      if (name.starts_with(first) && name.find_first_not_of('t', first.size()) == std::string::npos)
        order = std::max(order, static_cast<int>(name.size() - first.size()) + 1);
    }
    if (order == 0 || text.find('=') == std::string::npos) throw malformed(unknown);
    if (order > System::max_order) {
      throw InputError(unknown.equation.where,
                       fmt::format("time derivatives may be of order {} at most", System::max_order));
    }
    if (std::ssize(unknown.initial_derivatives) >= order) {
      throw InputError(
          unknown.initial_derivatives.back().where,
          fmt::format("the equation of \"{}\" is of order {} in time, so it takes no {}", unknown.name, order,
                      derivative_name("initial", static_cast<int>(unknown.initial_derivatives.size()))));
    }
    return order;
  }

  void read_data(int f) {
    const Unknown& unknown = problem_.unknowns[f];
    Equation& equation = system_.equations[f];
    equation.initial = data(unknown.initial, "initial data");
    for (std::size_t i = 0; i < unknown.initial_derivatives.size(); ++i)
      system_.equations[chains_[f][i + 1]].initial = data(unknown.initial_derivatives[i], "initial data");
    if (unknown.exact) equation.exact = data(*unknown.exact, "an exact solution");
    for (const Side side : all_sides) {
      if (!problem_.grid.along(normal_of(side)).periodic)
        equation.walls[index_of(side)] = condition(unknown.walls[index_of(side)], f);
    }
  }

  WallCondition condition(const Wall& wall, int f) {
    if (wall.kind == Wall::Kind::value) return {wall.kind, data(wall.formula, "a boundary value")};
    const Expr gradient = parser_.parse(wall.formula);
    for (const auto& [id, partial] : partials(gradient)) {
      if (tree_[id].kind == Node::Kind::slot && tree_[id].index != f) {
        throw InputError(wall.formula.where,
                         fmt::format("a boundary gradient may use its own field, but not \"{}\"",
                                     system_.equations[tree_[id].index].name));
      }
    }
    return {wall.kind, pointwise({gradient, wall.formula.where}, "a boundary gradient")};
  }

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
    return pointwise({value, formula.where}, role);
  }

  static Located<Expr> pointwise(Located<Expr> formula, std::string_view role) {
    if (formula.value.node().nesting > 0) {
      throw InputError(formula.where, fmt::format("{} may not use an invariant such as lap", role));
    }
    if (!std::isfinite(formula.value.constant().value_or(0)))
      throw InputError(formula.where, "the value is not a finite number");
    return formula;
  }

  Expr white_noise() {
    const int stream = 2 * static_cast<int>(system_.noises.size());
    const Expr scale = 1 / (problem_.grid.spacing * call(Op::sqrt, tree_.argument(1)));
    return system_.noises.emplace_back(scale * normal_from(tree_.random(stream), tree_.random(stream + 1)));
  }

  /// Solves an equation for its highest time derivative, after those of other equations that it uses.
  void solve_for(std::string_view highest) {
    const auto found = unsolved_.find(highest);
    if (found == unsolved_.end()) return;
    const int f = found->second;
    const auto& [text, where] = problem_.unknowns[f].equation;
    const std::string name(highest);
    if (std::ranges::count(in_progress_, highest) > 0 || std::ssize(in_progress_) >= Parser::max_depth) {
      throw InputError(where, fmt::format("{} is defined in terms of itself; keep it on the left", name));
    }
    const Formula left_side{text.substr(0, text.find('=')), where};
    const Formula right_side{text.substr(text.find('=') + 1), where};
    in_progress_.push_back(highest);
    for (const std::string_view used : Parser::names_in(left_side.value)) {
      if (used != highest) solve_for(used);
    }
    for (const std::string_view used : Parser::names_in(right_side.value)) solve_for(used);
    in_progress_.pop_back();

    const Expr right = parser_.parse(right_side, [&] { return white_noise(); });
    const Expr placeholder = tree_.slot(system_.size());
    parser_.define(name, placeholder, where);
    const Expr left = parser_.parse(left_side);
    parser_.forget(name);
    const std::optional<Expr> factor = coefficient_of(left, placeholder);
    if (!factor || factor->constant() == 0) throw malformed(problem_.unknowns[f]);
    const Expr rate = (right - substituted(left, {{placeholder.id, tree_.constant(0)}})) / *factor;
    check(rate, where);
    system_.equations[chains_[f].back()].rate.value = rate;
    parser_.define(name, rate, where);
    unsolved_.erase(name);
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
  System& system_;
  Tree& tree_;
  Parser parser_;
  std::vector<std::vector<int>>
      chains_;  ///< Per unknown of the case, its slot and those of its time derivatives.
  std::map<std::string, int, std::less<>> unsolved_;  ///< Unknowns, by the name of their highest derivative.
  std::map<std::string_view, const Parameter*> undefined_;
  std::vector<std::string_view> in_progress_;
};

}  // namespace

System::System(const Case& problem) : seed(static_cast<std::uint64_t>(problem.seed)) {
  SystemReader(problem, *this).read();
  for (const Located<Expr>& integrand : integrands)
    nesting = std::max(nesting, integrand.value.node().nesting);
  for (int f = 0; f < size(); ++f) {
    Equation& equation = equations[f];
    nesting = std::max(nesting, equation.rate.value.node().nesting);
    const auto diffusivity = diffusivity_of(equation.rate.value, tree->slot(f));
    if (diffusivity && diffusivity->constant().value_or(0) < 0) {
      throw InputError(
          equation.rate.where,
          fmt::format("the diffusivity {} is negative, so the shortest waves would grow without bound",
                      *diffusivity->constant()));
    }
    if (!diffusivity) continue;
    const bool has_flux = std::ranges::any_of(equation.walls, [](const WallCondition& wall) {
      return wall.kind == Wall::Kind::gradient && wall.data.value.constant() != 0;
    });
    const std::optional<Expr> factor = factor_of(equation.rate.value, lap(tree->slot(f)));
    equation.diffusion = Diffusion{has_flux || !factor || !factor->constant()};
  }
}

bool System::has_moving_walls() const {
  return std::ranges::any_of(equations, [](const Equation& equation) {
    return std::ranges::any_of(equation.walls,
                               [](const auto& wall) { return wall.data.value.depends(on_arguments); });
  });
}

bool System::depends_on_time() const {
  return has_moving_walls() || std::ranges::any_of(equations, [&](const Equation& equation) {
           return without_noise(equation.rate.value).depends(on_arguments);
         });
}

Expr System::without_noise(Expr rate) const {
  std::map<NodeId, Expr> zeros;
  for (const Expr noise : noises) zeros[noise.id] = tree->constant(0);
  return substituted(rate, zeros);
}

Expr System::stiffness(const Certificate& certificate, double spacing) const {
  std::optional<Expr> largest;
  for (const Equation& equation : equations) {
    const bool has_response = std::ranges::any_of(
        equation.walls, [](const WallCondition& wall) { return wall.data.value.depends(on_slots); });
    const Expr own = (has_response ? responsive_wall_allowance : 1) *
                     equipde::stiffness(without_noise(equation.rate.value), certificate, spacing);
    largest = largest ? call(Op::max, *largest, own) : own;
  }
  return *largest;
}

}  // namespace equipde
