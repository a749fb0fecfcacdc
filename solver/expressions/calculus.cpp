#include "solver/expressions/calculus.hpp"

#include <algorithm>
#include <numbers>
#include <set>
#include <utility>

namespace equipde {
namespace {

/// Keeps the slope of a root finite at zero.
constexpr double root_floor = 1e-12;

enum class Slopes : bool { finite, exact };

/// The partial derivatives of a pointwise node with respect to its two operands.
std::pair<Expr, Expr> slopes(Expr f, Slopes kind = Slopes::finite) {
  const Expr a = f.a();
  const Expr b = f.b();
  const Expr zero = f.tree->constant(0);
  const Expr one = f.tree->constant(1);
  const auto gaussian = [&] { return 2 * std::numbers::inv_sqrtpi * call(Op::exp, -(a * a)); };
  const auto floored = [&](Expr x) { return kind == Slopes::exact ? x : root_floor + call(Op::abs, x); };
  if (const Node node = f.node(); node.kind == Node::Kind::lookup)
    return {node.is_slope() ? zero : f.tree->lookup(f.tree->curve_at(node.curve()), a, true), zero};
  // clang-format off
  switch (f.node().op()) {
    case Op::add: return {one, one};
    case Op::subtract: return {one, -one};
    case Op::multiply: return {b, a};
    case Op::divide: return {1 / b, -f / b};
    case Op::power: return {b * call(Op::power, floored(a), b - one), f * call(Op::log, floored(a))};
    case Op::min: return {call(Op::less, a, b), call(Op::less_equal, b, a)};
    case Op::max: return {call(Op::less, b, a), call(Op::less_equal, a, b)};
    case Op::atan2: return {b / floored(a * a + b * b), -a / floored(a * a + b * b)};
    case Op::gate: return {zero, call(Op::gate, a, one)};
    case Op::negate: return {-one, zero};
    case Op::abs: return {call(Op::sign, a), zero};
    case Op::sqrt: return {0.5 / call(Op::sqrt, floored(a)), zero};
    case Op::exp: return {f, zero};
    case Op::log: return {1 / a, zero};
    case Op::sin: return {call(Op::cos, a), zero};
    case Op::cos: return {-call(Op::sin, a), zero};
    case Op::tan: return {1 + f * f, zero};
    case Op::asin: return {1 / call(Op::sqrt, floored(1 - a * a)), zero};
    case Op::acos: return {-1 / call(Op::sqrt, floored(1 - a * a)), zero};
    case Op::atan: return {1 / (1 + a * a), zero};
    case Op::sinh: return {call(Op::cosh, a), zero};
    case Op::cosh: return {call(Op::sinh, a), zero};
    case Op::tanh: return {1 - f * f, zero};
    case Op::erf: return {gaussian(), zero};
    case Op::erfc: return {-gaussian(), zero};
    case Op::less: case Op::less_equal: case Op::equal: case Op::sign: case Op::floor: break;
  }
  // clang-format on
  return {zero, zero};
}

}  // namespace

std::map<NodeId, Expr> partials(Expr root, int dependence) {
  Tree& tree = *root.tree;
  std::map<NodeId, Expr> leaves;
  std::map<NodeId, Expr> pending;
  std::set<NodeId> hidden;  // Below a gate, where a slope may be NaN while it does not count.
  const auto add = [&](Expr node, Expr slope, bool is_hidden) {
    if (!node.depends(dependence)) return;
    if (node.node().kind == Node::Kind::whole_plane) node = node.b();
    const bool is_entered = node.node().is_pointwise() && tree.description(node.id) == nullptr;
    auto& partial = is_entered ? pending : leaves;
    Expr& sum = partial.try_emplace(node.id, tree.constant(0)).first->second;
    sum = sum + slope;
    if (is_hidden) hidden.insert(node.id);
  };
  add(root, tree.constant(1), false);
  while (!pending.empty()) {
    const auto entry = pending.extract(std::prev(pending.end()));
    const Expr node{&tree, entry.key()};
    const bool is_hidden = hidden.contains(node.id);
    const auto chained = [&](Expr slope) {
      const Expr product = entry.mapped() * slope;
      return is_hidden && slope.depends(on_partial_functions) ? call(Op::gate, entry.mapped(), product)
                                                              : product;
    };
    const auto [by_a, by_b] = slopes(node);
    add(node.a(), chained(by_a), is_hidden);
    add(node.b(), chained(by_b), is_hidden || node.node().is(Op::gate));
  }
  return leaves;
}

Expr exact_derivative(Expr formula, Axis axis) {
  Tree& tree = *formula.tree;
  const Expr position = tree.coordinate(axis);
  std::map<NodeId, Expr> derivatives;
  const auto is_constant = [&](const Node& node) {
    return (node.dependence & position.node().dependence) == 0;
  };
  for (const NodeId id : tree.below({&formula.id, 1}, is_constant)) {
    const Expr part{&tree, id};
    if (part == position || is_constant(part.node())) {
      derivatives[id] = tree.constant(part == position ? 1 : 0);
      continue;
    }
    if (part.node().is(Op::gate)) {
      derivatives[id] = call(Op::gate, part.a(), derivatives.at(part.b().id));
      continue;
    }
    const auto [by_a, by_b] = slopes(part, Slopes::exact);
    const auto through = [&](Expr slope, Expr operand) {
      const Expr inner = derivatives.at(operand.id);
      return inner.constant() == 0 ? inner : slope * inner;
    };
    const Expr first = through(by_a, part.a());
    derivatives[id] = first + through(by_b, part.b());
  }
  return derivatives.at(formula.id);
}

bool can_jump(Expr formula) {
  return std::ranges::any_of(formula.tree->below({&formula.id, 1}), [&](NodeId id) {
    const Node& node = (*formula.tree)[id];
    if (node.is_uniform() || !node.is_pointwise()) return false;
    if (node.is(Op::gate)) return !(*formula.tree)[node.a].is_uniform();
    return node.kind == Node::Kind::lookup ? node.is_slope() : traits_of(node.op()).jumps;
  });
}

Expr substituted(Expr root, const std::map<NodeId, Expr>& replacements) {
  Tree& tree = *root.tree;
  std::map<NodeId, Expr> images = replacements;
  for (const NodeId id : tree.below({&root.id, 1})) {
    const Node node = tree[id];
    if (!images.contains(id)) images[id] = tree.rebuilt(node, images[node.a], images[node.b]);
  }
  return images[root.id];
}

std::vector<int> indices_in(Expr root, Node::Kind kind) {
  std::vector<int> indices;
  for (const NodeId id : root.tree->below({&root.id, 1})) {
    if (const Node& node = (*root.tree)[id]; node.kind == kind) indices.push_back(node.index);
  }
  std::ranges::sort(indices);
  return indices;
}

std::vector<Expr> pointwise_inputs(Expr root) {
  const auto is_whole = [](const Node& node) { return !node.is_pointwise() || node.is_static(); };
  std::vector<Expr> parts;
  for (const NodeId id : root.tree->below({&root.id, 1}, is_whole)) {
    if (const Node& node = (*root.tree)[id]; is_whole(node) && !node.is_uniform())
      parts.push_back({root.tree, id});
  }
  return parts;
}

Expr time_derivative(Expr formula) {
  Tree& tree = *formula.tree;
  return partials(formula, on_arguments).try_emplace(tree.time().id, tree.constant(0)).first->second;
}

int reach_of(Expr root, int radius) {
  constexpr int flux_reach = 4;  // On faces beside a mask.
  std::map<NodeId, int> reach;
  for (const NodeId id : root.tree->below({&root.id, 1})) {
    const Node& node = (*root.tree)[id];
    int own = node.kind == Node::Kind::shift ? 1 : radius;
    if (node.kind == Node::Kind::flux) own = std::max(radius, flux_reach);
    if (!node.is_stencil() || node.kind == Node::Kind::whole_plane) own = 0;
    reach[id] = std::max(reach[node.a], reach[node.b]) + own;
  }
  return reach[root.id];
}

std::optional<Expr> coefficient_of(Expr sum, Expr of) {
  Tree& tree = *sum.tree;
  std::map<NodeId, Expr> coefficients{{of.id, tree.constant(1)}};
  for (const NodeId id : tree.below({&sum.id, 1})) {
    const Node node = tree[id];
    const bool in_a = coefficients.contains(node.a);
    const bool in_b = coefficients.contains(node.b);
    if (id == of.id || (!in_a && !in_b)) continue;
    const bool is_linear = node.is(Op::add) || node.is(Op::subtract) || node.is(Op::negate) ||
                           (node.is(Op::multiply) && in_a != in_b) || (node.is(Op::divide) && !in_b) ||
                           (node.is(Op::gate) && !in_a);
    if (!is_linear) return std::nullopt;
    if (node.is(Op::gate)) {
      coefficients[id] = call(Op::gate, {&tree, node.a}, coefficients[node.b]);
      continue;
    }
    const auto [by_a, by_b] = slopes({&tree, id});
    Expr total = tree.constant(0);
    if (in_a) total = total + by_a * coefficients[node.a];
    if (in_b) total = total + by_b * coefficients[node.b];
    coefficients[id] = total;
  }
  return coefficients.contains(sum.id) ? std::optional(coefficients[sum.id]) : std::nullopt;
}

std::optional<Expr> factor_of(Expr product, Expr of) {
  Expr factor = product.tree->constant(1);
  while (product != of) {
    const Node node = product.node();
    if (node.is(Op::gate)) {
      const std::optional<Expr> inner = factor_of(product.b(), of);
      return inner ? std::optional(factor * call(Op::gate, product.a(), *inner)) : std::nullopt;
    }
    if (node.is(Op::negate)) {
      factor = -factor;
    } else if (node.is(Op::divide)) {
      factor = factor / product.b();
    } else if (!node.is(Op::multiply)) {
      return std::nullopt;
    } else if (product.b() == of || !product.a().depends(on_slots)) {
      factor = factor * product.a();
      product = product.b();
      continue;
    } else {
      factor = factor * product.b();
    }
    product = product.a();
  }
  return factor;
}

}  // namespace equipde
