#include "solver/equations/condition_reader.hpp"

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "solver/equations/balance.hpp"
#include "solver/equations/wall_geometry.hpp"

namespace equipde {
namespace {

/// With ghosts if they can express the parts.
WallCondition condition_of(std::vector<BoundaryPart> parts, int slot, const std::string& where,
                           bool is_named) {
  const auto [applies, kind, data] = parts.front();
  if (parts.size() == 1 && kind != Wall::Kind::flux && suits_ghosts(data, slot))
    return {kind, {data, where}, is_named};
  return {Wall::Kind::gradient, {data.tree->constant(0), where}, is_named, std::move(parts), false};
}

std::vector<BoundaryPart> read_parts(const Wall& first, int component, Tree& tree, CaseScope& scope) {
  std::vector<BoundaryPart> parts;
  Expr is_left = tree.constant(1);
  const auto add = [&](const Wall& wall) {
    const bool is_value = wall.kind == Wall::Kind::value;
    const std::string_view role =
        is_value ? "a boundary value"
                 : (wall.kind == Wall::Kind::flux ? "a boundary flux" : "a boundary gradient");
    const std::vector<Expr> given =
        scope.parse_as(wall.is_vector ? Shape::vector : Shape::scalar, wall.formula, role);
    const Expr data = scope
                          .data(wall.sign * given[wall.is_vector ? component : 0], wall.formula.where, role,
                                is_value ? on_sums : on_sums | on_slots)
                          .value;
    const Expr is_missed = wall.region
                               ? call(Op::equal, scope.region(*wall.region, "a part of a boundary").value, 0)
                               : tree.constant(0);
    parts.push_back({is_left * (1 - is_missed), wall.kind, data});
    is_left = is_left * is_missed;
  };
  add(first);
  std::ranges::for_each(first.others, add);
  if (is_left.constant() != 0) parts.push_back({is_left, Wall::Kind::flux, tree.constant(0)});
  return parts;
}

/// None if the formula uses an integral, or a field whose rate is no unknown.
std::optional<Expr> rate_of_change(const System& system, Expr formula) {
  if (formula.depends(on_sums)) return std::nullopt;
  Expr total = time_derivative(formula);
  for (const auto& [id, slope] : partials(formula)) {
    const auto rate = std::ranges::find(system.equations, (*system.tree)[id].index, &Equation::derivative_of);
    if (rate == system.equations.end()) return std::nullopt;
    total = total + slope * system.tree->slot(static_cast<int>(rate - system.equations.begin()));
  }
  return total;
}

/// A boundary's integrals must be known before the boundary is, so they can take no derivative.
void note_sums_in(Expr data, const std::string& where, System& system) {
  for (const int sum : indices_in(data, Node::Kind::sum)) {
    if (!system.boundary_sums.insert(sum).second) continue;
    const Expr integrand = system.integrands[sum].value;
    const auto is_walled = [](int slot) { return slot >= System::first_walled_slot; };
    if (integrand.node().nesting > 0 || std::ranges::any_of(slots_in(integrand), is_walled)) {
      throw InputError(where,
                       "an integral in a boundary's data may not use a derivative, or a defined field with "
                       "walls, since those depend on the boundary in turn");
    }
    note_sums_in(integrand, where, system);
  }
}

}  // namespace

void read_conditions(const Unknown& unknown, int component, int slot, SystemField& field,
                     const System& system, CaseScope& scope) {
  const WallGeometry walls(*system.tree, system.block.whole);
  const auto read = [&](const Wall& wall, std::optional<Side> side) {
    std::vector<BoundaryPart> parts = read_parts(wall, component, *system.tree, scope);
    for (BoundaryPart& part : parts) {
      if (unknown.is_defined && part.kind == Wall::Kind::flux && part.data.constant() != 0)
        throw InputError(wall.formula.where,
                         "a defined field has no balance for a flux to enter; give it a gradient, or give "
                         "the flux to a field that evolves");
      if (unknown.is_defined && part.kind == Wall::Kind::flux) part.kind = Wall::Kind::gradient;
      if (side) part.applies = walls.exactly_on(*side, part.applies);
      if (side && unknown.is_defined) part.data = walls.exactly_on(*side, part.data);
    }
    return condition_of(std::move(parts), slot, wall.formula.where, wall.is_named());
  };
  for (const Side side : all_sides) {
    if (walls.has(side)) field.walls[index_of(side)] = read(unknown.walls[index_of(side)], side);
  }
  if (system.shape) field.edge = read(unknown.edge, std::nullopt);
}

void differentiate_conditions(const System& system, const Equation& of, Equation& derivative) {
  const auto slot = static_cast<int>(&derivative - system.equations.data());
  const auto differentiated = [&](const WallCondition& from) {
    std::vector<BoundaryPart> parts = from.all_parts();
    for (BoundaryPart& part : parts) {
      const std::optional<Expr> rate =
          part.kind == Wall::Kind::flux ? part.data : rate_of_change(system, part.data);
      part = rate ? BoundaryPart{part.applies, part.kind, *rate}
                  : BoundaryPart{part.applies, Wall::Kind::flux, system.tree->constant(NAN)};
    }
    return condition_of(std::move(parts), slot, from.data.where, from.is_named);
  };
  for (const Side side : all_sides)
    derivative.walls[index_of(side)] = differentiated(of.walls[index_of(side)]);
  derivative.edge = differentiated(of.edge);
  for (const auto& [value, where] : of.holds) derivative.holds.push_back({time_derivative(value), where});
  derivative.regions = of.regions;
}

void find_boundary_sums(System& system) {
  for (const SystemField* field : system.with_ghosts()) {
    for (const WallCondition& wall : field->walls) note_sums_in(wall.data.value, wall.data.where, system);
    note_sums_in(field->edge.data.value, field->edge.data.where, system);
  }
}

}  // namespace equipde
