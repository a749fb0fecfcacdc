#include "solver/equations/system_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "data/error.hpp"
#include "solver/equations/balance.hpp"
#include "solver/equations/condition_reader.hpp"
#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

std::string derivative_name(const std::string& name, int order) {
  return order == 0 ? name : name + "_" + std::string(order, 't');
}

/// A field as the case has it: a scalar, or the two components of a vector.
struct Declared {
  std::span<const Unknown> parts;
  int order = 0;  ///< In time; 0 for a definition.
  /// Per part, the slots of itself and its lower time derivatives, or its index among the definitions.
  std::vector<std::vector<int>> chains;

  [[nodiscard]] const Unknown& front() const { return parts.front(); }
  [[nodiscard]] const std::string& name() const {
    return front().component ? front().component->vector : front().name;
  }
  [[nodiscard]] const std::string& where() const { return front().equation.where; }
  [[nodiscard]] Shape shape() const { return front().component ? Shape::vector : Shape::scalar; }
  [[nodiscard]] Formula side(bool is_left) const {
    const std::string& text = front().equation.value;
    return {is_left ? text.substr(0, text.find('=')) : text.substr(text.find('=') + 1), where()};
  }
};

InputError malformed(const Declared& field) {
  return {
      field.where(),
      fmt::format(
          R"(write the equation as "{0}_t = ..." or "a*{0}_tt + b*{0}_t = ...", where a is one number in each )"
          R"(cell, or define the field with its name alone on the left, "{0} = ...")",
          field.name())};
}

/// The highest time derivative on the left.
int order_of(const Declared& field) {
  const std::string first = derivative_name(field.name(), 1);
  const Formula left = field.side(true);
  int order = 0;
  for (const std::string_view name : Parser::names_in(left.value)) {
    if (name.starts_with(first) && name.find_first_not_of('t', first.size()) == std::string::npos)
      order = std::max(order, static_cast<int>(name.size() - first.size()) + 1);
  }
  if (order == 0 || field.front().equation.value.find('=') == std::string::npos) throw malformed(field);
  if (order > System::max_order)
    throw InputError(field.where(),
                     fmt::format("time derivatives may be of order {} at most", System::max_order));
  const auto& given = field.front().initial_derivatives;
  if (std::ssize(given) >= order) {
    throw InputError(
        given.back().where,
        fmt::format("the equation of \"{}\" is of order {} in time, so it takes no {}", field.name(), order,
                    derivative_name("initial", static_cast<int>(given.size()))));
  }
  return order;
}

class SystemReader {
 public:
  SystemReader(const Case& problem, System& system)
      : problem_(problem), system_(system), tree_(*system.tree), scope_(problem, system) {}

  void read() {
    for (std::span rest(problem_.unknowns); !rest.empty(); rest = rest.subspan(fields_.back().parts.size()))
      declare(fields_.emplace_back(rest.first(rest.front().component ? 2 : 1)));
    for (Declared& field : fields_) {
      if (!field.front().is_defined) declare_derivatives(field);
    }
    scope_.require_domain();
    for (const Declared& field : fields_) {
      if (!field.front().is_defined) read_boundaries(field);
    }
    for (const Parameter& parameter : problem_.parameters) scope_.require(parameter.name);
    for (const Declared& field : fields_) read_data(field);

    std::vector<std::string> unsolved;
    unsolved.reserve(fields_.size());
    for (const Declared& field : fields_) unsolved.push_back(derivative_name(field.name(), field.order));
    std::ranges::sort(unsolved);  // Noise is numbered in this order.
    for (const std::string& name : unsolved) scope_.require(name);
    for (int i = 0; i < std::ssize(problem_.integrals); ++i) read_integral(i);
    find_boundary_sums(system_);
  }

 private:
  void read_integral(int index) {
    const auto& [name, formula, flow] = problem_.integrals[index];
    if (flow) {
      int top = static_cast<int>(std::ranges::find(system_.equations, flow->field.value, &Equation::name) -
                                 system_.equations.begin());
      while (!system_.equations[top].balance) top = system_.equations[top].rate.value.node().index;
      system_.flows[index] = {top, *flow};
      system_.integrands[index] = scope_.region(formula, "a part of a boundary");
      return;
    }
    const Expr integrand = scope_.parse_as(Shape::scalar, formula, "an integral's formula").front();
    scope_.check_size(integrand, formula.where);
    if (integrand.depends(on_noise))
      throw InputError(formula.where, "an integral may not use a time derivative that has noise");
    system_.integrands[index] = {integrand, formula.where};
  }

  template <class Kind>
  int add(std::vector<Kind>& all, const Unknown& unknown, int order) {
    const WallCondition insulated{Wall::Kind::gradient, {tree_.constant(0), unknown.equation.where}};
    Kind& field = all.emplace_back();
    field.name = derivative_name(unknown.name, order);
    field.walls.fill(insulated);
    field.edge = insulated;
    field.edge.is_named = unknown.edge.is_named();
    field.is_component = unknown.component.has_value();
    for (const Side side : all_sides)
      field.walls[index_of(side)].is_named = unknown.walls[index_of(side)].is_named();
    if constexpr (std::is_same_v<Kind, Equation>) field.rate = field.initial = insulated.data;
    return static_cast<int>(all.size()) - 1;
  }

  /// Names a time derivative of the field, and of each component.
  void define(const Declared& field, int order, const Quantity& value) {
    scope_.parser.define(derivative_name(field.name(), order), value, field.where());
    for (std::size_t i = 0; field.shape() == Shape::vector && i < field.parts.size(); ++i)
      scope_.parser.define(derivative_name(field.parts[i].name, order), value.parts[i], field.where());
  }

  void promise(const Declared& field, int order, const std::string& remedy, std::function<void()> work) {
    const std::string name = derivative_name(field.name(), order);
    scope_.promise(name, field.where(), remedy, std::move(work));
    for (std::size_t i = 0; field.shape() == Shape::vector && i < field.parts.size(); ++i)
      scope_.promise(derivative_name(field.parts[i].name, order), field.where(), remedy,
                     [this, name] { scope_.require(name); });
  }

  void declare(Declared& field) {
    const bool is_defined = field.front().is_defined;
    std::vector<Expr> slots;
    for (const Unknown& part : field.parts) {
      const int index = is_defined ? add(system_.definitions, part, 0) : add(system_.equations, part, 0);
      field.chains.push_back({index});
      system_.places.push_back({is_defined, index});
      if (!is_defined) slots.push_back(tree_.slot(index));
    }
    if (!is_defined) return define(field, 0, Quantity(slots));
    promise(field, 0, fmt::format(R"(; for a field that evolves, write "{}_t = ...")", field.name()),
            [this, &field] { read_definition(field); });
  }

  void declare_derivatives(Declared& field) {
    field.order = order_of(field);
    for (int order = 1; order < field.order; ++order) {
      std::vector<Expr> slots;
      for (std::size_t i = 0; i < field.parts.size(); ++i) {
        const int slot = add(system_.equations, field.parts[i], order);
        system_.equations[slot].derivative_of = field.chains[i].back();
        system_.equations[field.chains[i].back()].rate.value = slots.emplace_back(tree_.slot(slot));
        field.chains[i].push_back(slot);
      }
      define(field, order, Quantity(slots));
    }
    promise(field, field.order, "; keep it on the left", [this, &field] { solve_for_rate(field); });
  }

  /// One side of the field's equation, which must have the field's shape.
  static Quantity fitted(const Quantity& side, const Declared& field) try {
    return side.shape() == field.shape() ? side : side.as(field.shape(), "each side of the equation");
  } catch (const ShapeError& error) {
    throw InputError(
        field.where(),
        fmt::format("{}{}", error.what(),
                    side.shape() == Shape::vector ? R"(; for a vector field, set kind = "vector")" : ""));
  }

  void read_definition(const Declared& field) {
    const Quantity written = fitted(scope_.parse(field.side(false)), field);
    const auto is_named = [](const Wall& wall) { return wall.is_named(); };
    const bool has_walls =
        std::ranges::any_of(field.front().walls, is_named) || field.front().edge.is_named();
    Quantity value = has_walls ? Quantity(written.parts) : written;
    for (std::size_t i = 0; i < field.parts.size(); ++i) {
      scope_.check_size(written.parts[i], field.where());
      if (written.parts[i].depends(on_noise))
        throw InputError(field.where(), "a defined field may not use a time derivative that has noise");
      Definition& definition = system_.definitions[field.chains[i].front()];
      definition.value = {definition.written = written.parts[i], field.where()};
      definition.has_walls = has_walls;
      for (WallCondition& wall : definition.walls) wall.has_ghosts = has_walls;
      if (!has_walls) continue;
      value.parts[i] = tree_.slot(System::first_walled_slot + static_cast<int>(system_.walled.size()));
      system_.walled.push_back(field.chains[i].front());
    }
    define(field, 0, value);
  }

  /// Solves an equation for its highest time derivative.
  void solve_for_rate(const Declared& field) {
    const std::string name = derivative_name(field.name(), field.order);
    const Formula left_side = field.side(true);
    for (const std::string_view used : Parser::variables_in(left_side.value)) {
      if (used != name) scope_.require(used);
    }
    const Quantity right =
        fitted(scope_.parse(field.side(false), [&] { return scope_.white_noise(field.where()); }), field);

    std::vector<Expr> placeholders;
    std::map<NodeId, Expr> zeros;
    for (int i = 0; i < std::ssize(field.parts); ++i)
      zeros[placeholders.emplace_back(tree_.slot(system_.size() + i)).id] = tree_.constant(0);
    scope_.parser.define(name, Quantity(placeholders), field.where());
    const std::size_t integrals = system_.integrands.size();
    const Quantity left = fitted(scope_.parse(left_side, {}, name), field);
    scope_.parser.forget(name);
    const auto has_placeholder = [&](Expr value) { return substituted(value, zeros) != value; };
    for (std::size_t i = integrals; i < system_.integrands.size(); ++i) {
      if (has_placeholder(system_.integrands[i].value)) throw malformed(field);
    }

    Quantity rates(right.parts);
    for (std::size_t i = 0; i < field.parts.size(); ++i) {
      const std::optional<Expr> factor = coefficient_of(left.parts[i], placeholders[i]);
      if (!factor || factor->constant() == 0 || has_placeholder(*factor) ||
          has_placeholder(substituted(left.parts[i], {{placeholders[i].id, tree_.constant(0)}})))
        throw malformed(field);
      const Expr balance = right.parts[i] - substituted(left.parts[i], zeros);
      scope_.check_size(balance / *factor, field.where());
      settle_boundaries(system_, field.chains[i], balance);
      Equation& equation = system_.equations[field.chains[i].back()];
      equation.rate.value = *equation.balance / *factor;
      rates.parts[i] = with_held_rates(equation);
    }
    define(field, field.order, rates);
  }

  Expr with_held_rates(const Equation& equation) {
    Expr rate = equation.rate.value;
    for (int i = 0; i < std::ssize(equation.holds); ++i) {
      const Expr is_held = tree_.cell_data(equation.regions->indicator(Regions::first_held + i));
      rate = call(Op::gate, 1 - is_held, rate) +
             call(Op::gate, is_held, time_derivative(equation.holds[i].value));
    }
    return rate;
  }

  SystemField& target(const Declared& field, std::size_t part) {
    const int index = field.chains[part].front();
    if (field.front().is_defined) return system_.definitions[index];
    return system_.equations[index];
  }

  /// One part of a formula that has the field's shape.
  Located<Expr> data(const Declared& field, std::size_t part, const Formula& formula, std::string_view role) {
    return scope_.data(scope_.parse_as(field.shape(), formula, role)[part], formula.where, role);
  }

  void read_data(const Declared& field) {
    if (field.front().is_defined) {
      scope_.require(field.name());
      read_boundaries(field);
    } else {
      read_initial_data(field);
    }
    for (std::size_t i = 0; i < field.parts.size(); ++i) {
      if (const auto& exact = field.parts[i].exact)
        target(field, i).exact = data(field, i, *exact, "an exact solution");
    }
  }

  void read_boundaries(const Declared& field) {
    std::vector<Located<Expr>> regions;
    for (const Hold& hold : field.front().holds)
      regions.push_back(scope_.region(hold.region, "a held region"));
    const auto shared = regions.empty()
                            ? system_.domain
                            : std::make_shared<const Regions>(system_.block, system_.shape, regions);

    for (std::size_t i = 0; i < field.parts.size(); ++i) {
      const Unknown& unknown = field.parts[i];
      const std::vector<int>& chain = field.chains[i];
      SystemField& own = target(field, i);
      own.regions = shared;
      const auto walled = std::ranges::find(system_.walled, chain.front());
      if (unknown.is_defined && walled == system_.walled.end()) continue;
      const int slot = unknown.is_defined
                           ? System::first_walled_slot + static_cast<int>(walled - system_.walled.begin())
                           : chain.front();
      read_conditions(unknown, static_cast<int>(i), slot, own, system_, scope_);
      for (const Hold& hold : unknown.holds) own.holds.push_back(data(field, i, hold.value, "a held value"));
      for (const Located<Expr>& region : regions) own.held_regions.push_back(region.value);
      for (std::size_t k = 1; k < chain.size(); ++k)
        differentiate_conditions(system_, system_.equations[chain[k - 1]], system_.equations[chain[k]]);
    }
  }

  void read_initial_data(const Declared& field) {
    constexpr std::string_view role = "initial data";
    for (std::size_t order = 0; order <= field.front().initial_derivatives.size(); ++order) {
      std::map<std::string, std::vector<Expr>> parsed;  // once, so that components may share their noise
      for (std::size_t i = 0; i < field.parts.size(); ++i) {
        const FormulaOrFile& source =
            order == 0 ? field.parts[i].initial : field.parts[i].initial_derivatives[order - 1];
        if (!source.file && !parsed.contains(source.value))
          parsed[source.value] = scope_.parse_as(field.shape(), source, role,
                                                 [&] { return scope_.initial_noise(source.where); });
        system_.equations[field.chains[i][order]].initial =
            source.file ? scope_.file_data(source) : scope_.data(parsed[source.value][i], source.where, role);
      }
    }
  }

  const Case& problem_;
  System& system_;
  Tree& tree_;
  CaseScope scope_;
  std::deque<Declared> fields_;
};

}  // namespace

void read_system(const Case& problem, System& system) { SystemReader(problem, system).read(); }

}  // namespace equipde
