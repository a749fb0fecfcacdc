#include "solver/stepping/table_times.hpp"

#include <algorithm>
#include <cmath>

#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

std::vector<NodeId> roots_of(const System& system) {
  std::vector<NodeId> roots;
  for (const Expr formula : system.formulas()) roots.push_back(formula.id);
  for (const SystemField* field : system.with_ghosts()) {
    for (const WallCondition& wall : field->walls) roots.push_back(wall.data.value.id);
    for (const Located<Expr>& held : field->holds) roots.push_back(held.value.id);
  }
  return roots;
}

/// The first knot or whole number beyond `from`, upwards or downwards.
double next_point(const Curve* curve, double from, bool rises) {
  if (curve == nullptr) return rises ? std::floor(from) + 1 : std::ceil(from) - 1;
  const std::span<const double> knots = curve->knots();
  const auto found = rises ? std::ranges::upper_bound(knots, from) : std::ranges::lower_bound(knots, from);
  if (rises) return found == knots.end() ? INFINITY : *found;
  return found == knots.begin() ? -INFINITY : *std::prev(found);
}

}  // namespace

TableTimes::TableTimes(const System& system) {
  Tree& tree = *system.tree;
  for (const NodeId id : tree.below(roots_of(system))) {
    const Node node = tree[id];
    if (node.kind != Node::Kind::lookup || !add({&tree, node.a}, tree.curve_at(node.curve()).get())) continue;
    for (const NodeId inner : tree.below({&node.a, 1})) {
      if (tree[inner].is(Op::floor)) add({&tree, tree[inner].a}, nullptr);
    }
  }
}

bool TableTimes::add(Expr argument, const Curve* curve) {
  if (argument.depends(on_cell | on_sums)) return false;
  const double speed = time_derivative(argument).constant().value_or(0);
  if (std::isnormal(speed)) passages_.push_back({PointSampler(argument), speed, curve});
  return std::isnormal(speed);
}

double TableTimes::next(double time) {
  const double just_after = time * (1 + 1e-12);
  double first = INFINITY;
  for (auto& [argument, speed, curve] : passages_) {
    const double from = argument(0, 0, just_after);
    first = std::min(first, just_after + (next_point(curve, from, speed > 0) - from) / speed);
  }
  return first;
}

}  // namespace equipde
