#include "solver/equations/system_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "data/error.hpp"
#include "kernels/random.hpp"
#include "solver/case_grid.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/parser.hpp"

namespace equipde {
namespace {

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
    if (problem_.domain) {
      system_.shape = region(*problem_.domain, "the domain");
      system_.domain =
          std::make_shared<Regions>(system_.block, system_.shape, std::span<const Located<Expr>>());
    }
    is_unheld_.resize(chains_.size(), tree_.constant(1));
    for (int f = 0; f < std::ssize(problem_.unknowns); ++f) read_data(f);
    while (!unsolved_.empty()) solve_for(std::string(unsolved_.begin()->first));
    for (const Integral& integral : problem_.integrals) {
      system_.integrands.push_back({parser_.parse(integral.formula), integral.formula.where});
      check(system_.integrands.back().value, integral.formula.where);
      if (system_.integrands.back().value.depends(on_noise))
        throw InputError(integral.formula.where, "an integral may not use a time derivative that has noise");
    }
  }

 private:
  /// Gives a slot to a time derivative of the unknown.
  int declare(const Unknown& unknown, int order) {
    const int slot = system_.size();
    const Located<Expr> zero{tree_.constant(0), unknown.equation.where};
    Equation& equation = system_.equations.emplace_back(derivative_name(unknown.name, order), zero, zero);
    equation.walls.fill({Wall::Kind::gradient, zero});
    equation.edge = equation.walls.front();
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
    equation.initial = initial_data(unknown.initial);
    for (std::size_t i = 0; i < unknown.initial_derivatives.size(); ++i)
      system_.equations[chains_[f][i + 1]].initial = initial_data(unknown.initial_derivatives[i]);
    if (unknown.exact) equation.exact = data(*unknown.exact, "an exact solution");
    for (const Side side : all_sides) {
      if (problem_.grid.along(normal_of(side)).periodic) continue;
      const WallCondition& wall = equation.walls[index_of(side)] =
          condition(unknown.walls[index_of(side)], f);
      if (wall.data.value.depends(on_slots) && wall.data.value.depends(on_cell_data)) {
        throw InputError(wall.data.where,
                         "a wall's gradient may use its own field or a file's data, but not both");
      }
    }
    if (system_.shape) equation.edge = condition(unknown.edge, f);

    std::vector<Located<Expr>> regions;
    for (const Hold& hold : unknown.holds) {
      regions.push_back(region(hold.region, "a held region"));
      equation.held_regions.push_back(regions.back().value);
      equation.holds.push_back(data(hold.value, "a held value"));
      is_unheld_[f] = is_unheld_[f] * call(Op::equal, regions.back().value, 0);
    }
    equation.regions =
        regions.empty() ? system_.domain : std::make_shared<Regions>(system_.block, system_.shape, regions);
    for (std::size_t i = 1; i < chains_[f].size(); ++i)
      differentiate_conditions(system_.equations[chains_[f][i - 1]], system_.equations[chains_[f][i]]);
  }

  /// What is imposed on an unknown also fixes its time derivative.
  static void differentiate_conditions(const Equation& of, Equation& derivative) {
    const auto differentiated = [](const WallCondition& from, WallCondition& to) {
      if (!from.data.value.depends(on_slots))
        to = {from.kind, {time_derivative(from.data.value), from.data.where}};
    };
    for (const Side side : all_sides)
      differentiated(of.walls[index_of(side)], derivative.walls[index_of(side)]);
    differentiated(of.edge, derivative.edge);
    for (const auto& [value, where] : of.holds) derivative.holds.push_back({time_derivative(value), where});
    derivative.regions = of.regions;
  }

  Located<Expr> region(const Formula& formula, std::string_view role) {
    Located<Expr> result = data(formula, role);
    if (result.value.depends(on_arguments))
      throw InputError(formula.where, fmt::format("{} may not change with t", role));
    return result;
  }

  Located<Expr> file_data(const FormulaOrFile& source) {
    return {tree_.cell_data({system_.grid, read_cells(source, system_.block)}), source.where};
  }

  Located<Expr> initial_data(const FormulaOrFile& source) {
    if (source.file) return file_data(source);
    return data(source, "initial data", [&] {
      const int stream = take_streams(source.where);
      const auto fractions = [&](int own) {
        const Grid& grid = system_.grid;
        Field cells(grid.x.cells, grid.y.cells);
        for (int y = 0; y < cells.ny; ++y) {
          const std::size_t first = system_.block.first_cell(grid.whole_row(y));
          for (int x = 0; x < cells.nx; ++x)
            cells.at(x, y) = random_fraction<double>(system_.seed, own, first + x);
        }
        return tree_.cell_data({grid, std::move(cells)});
      };
      return normal_from(fractions(stream), fractions(stream + 1));
    });
  }

  /// The first of two streams that no other noise() has.
  int take_streams(const std::string& where) {
    if (noise_count_ == System::max_noises)
      throw InputError(where, fmt::format("the case uses noise() more than {} times", System::max_noises));
    return 2 * noise_count_++;
  }

  WallCondition condition(const Wall& wall, int f) {
    if (wall.kind == Wall::Kind::value) return {wall.kind, data(wall.formula, "a boundary value")};
    const Expr gradient = parser_.parse(wall.formula);
    for (const int used : slots_in(gradient)) {
      if (used != f) {
        throw InputError(wall.formula.where,
                         fmt::format("a boundary gradient may use its own field, but not \"{}\"",
                                     system_.equations[used].name));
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
    const FormulaOrFile& source = parameter.formula;
    parser_.define(parameter.name, (source.file ? file_data(source) : data(source, "a parameter")).value,
                   source.where);
    undefined_.erase(name);
  }

  /// A formula in x, y, t and the parameters.
  Located<Expr> data(const Formula& formula, std::string_view role, const std::function<Expr()>& noise = {}) {
    const Expr value = parser_.parse(formula, noise);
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

  Expr white_noise(const std::string& where) {
    const int stream = take_streams(where);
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

    const Expr right = parser_.parse(right_side, [&] { return white_noise(right_side.where); });
    const Expr placeholder = tree_.slot(system_.size());
    parser_.define(name, placeholder, where);
    const Expr left = parser_.parse(left_side);
    parser_.forget(name);
    const std::optional<Expr> factor = coefficient_of(left, placeholder);
    if (!factor || factor->constant() == 0) throw malformed(problem_.unknowns[f]);
    const Expr rate = (right - substituted(left, {{placeholder.id, tree_.constant(0)}})) / *factor;
    check(rate, where);
    system_.equations[chains_[f].back()].rate.value = rate;
    parser_.define(name, is_unheld_[f] * rate, where);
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
  /// Per unknown of the case: its slot and those of its time derivatives, and 0 where it is held.
  std::vector<std::vector<int>> chains_;
  std::vector<Expr> is_unheld_;
  int noise_count_ = 0;
  std::map<std::string, int, std::less<>> unsolved_;  ///< Unknowns, by the name of their highest derivative.
  std::map<std::string_view, const Parameter*> undefined_;
  std::vector<std::string_view> in_progress_;
};

}  // namespace

void read_system(const Case& problem, System& system) { SystemReader(problem, system).read(); }

}  // namespace equipde
