#include "solver/expressions/tree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace equipde {
namespace {

/// Up to this power, multiplying is both faster and as accurate.
constexpr double largest_multiplied_power = 32;

Expr integer_power(Expr base, int exponent) {
  if (exponent < 0) return 1 / integer_power(base, -exponent);
  if (exponent == 0) return base.tree->constant(1);
  const Expr half = integer_power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

Expr dx(Expr u) { return u.tree->derivative(Derivative::dx, u); }
Expr dy(Expr u) { return u.tree->derivative(Derivative::dy, u); }
Expr p(Expr u) { return u.tree->derivative(Derivative::p, u); }
Expr q(Expr u) { return u.tree->derivative(Derivative::q, u); }

/// The second derivative across the plane.
Expr hoop_curvature(Expr u) {
  return u.tree->is_axisymmetric ? dx(u) / u.tree->coordinate(Axis::x) : u.tree->constant(0);
}
Expr plane_lap(Expr u) { return lap(u) - hoop_curvature(u); }

}  // namespace

std::optional<double> Expr::constant() const {
  const Node& own = (*tree)[id];
  return own.kind == Node::Kind::constant ? std::optional(own.value) : std::nullopt;
}

int Closure::number() const {
  int bits = (takes_flux_form ? 1 : 0) | (is_closed_at_edge ? 32 : 0);
  for (std::size_t side = 0; side < is_closed.size(); ++side) bits |= is_closed[side] ? 2 << side : 0;
  return bits;
}

Closure Closure::of(int number) {
  Closure closure{.takes_flux_form = (number & 1) != 0, .is_closed_at_edge = (number & 32) != 0};
  for (std::size_t side = 0; side < closure.is_closed.size(); ++side)
    closure.is_closed[side] = (number & 2 << side) != 0;
  return closure;
}

FluxTerm Node::flux_term() const {
  const int form = index / Closure::count;
  const int inner = form / 2 % 3;
  return {static_cast<Axis>(form % 2), inner == 2 ? std::nullopt : std::optional(static_cast<Axis>(inner)),
          static_cast<FluxTerm::Scheme>(form / 6 % 3), form / 18 != 0, closure()};
}

std::size_t Tree::Identity::operator()(const Node& node) const noexcept {
  auto hash = std::bit_cast<std::uint64_t>(node.value);
  for (const int part : {static_cast<int>(node.kind), node.index, node.a, node.b}) {
    hash = hash * 0x9e3779b97f4a7c15U + static_cast<unsigned>(part);
  }
  return hash;
}

bool Tree::Identity::operator()(const Node& left, const Node& right) const noexcept {
  return left.kind == right.kind && left.index == right.index && left.a == right.a && left.b == right.b &&
         std::bit_cast<std::uint64_t>(left.value) == std::bit_cast<std::uint64_t>(right.value);
}

Expr Tree::intern(const Node& node) {
  const auto [entry, is_new] = ids_.try_emplace(node, size());
  if (is_new) nodes_.push_back(node);
  return {this, entry->second};
}

Expr Tree::intern(Node::Kind kind, int index, Expr a, Expr b, int derivatives, int dependence) {
  const Node first = a.node();
  const Node second = b.node();
  return intern({kind, index, a.id, b.id, 0,
                 static_cast<std::uint16_t>(first.dependence | second.dependence | dependence),
                 std::max(first.nesting, second.nesting) + derivatives});
}

Expr Tree::constant(double value) { return intern({.value = value}); }

Expr Tree::coordinate(Axis axis) {
  return intern({.kind = Node::Kind::coordinate,
                 .index = static_cast<int>(axis),
                 .dependence = axis == Axis::x ? on_x : on_y});
}

Expr Tree::argument(int index) {
  return intern({.kind = Node::Kind::argument, .index = index, .dependence = on_arguments});
}

Expr Tree::sum(int index, Expr integrand) {
  return intern({.kind = Node::Kind::sum,
                 .index = index,
                 .dependence = integrand.depends(on_arguments)
                                   ? static_cast<std::uint16_t>(on_sums | on_arguments)
                                   : std::uint16_t{on_sums}});
}

Expr Tree::slot(int index) {
  return intern({.kind = Node::Kind::slot, .index = index, .dependence = on_slots});
}

Expr Tree::random(int stream) {
  return intern({.kind = Node::Kind::random, .index = stream, .dependence = on_noise});
}

Expr Tree::cell_data(CellData values) {
  cell_data_.push_back(std::move(values));
  return intern({.kind = Node::Kind::cell_data,
                 .index = static_cast<int>(cell_data_.size()) - 1,
                 .dependence = on_x | on_y | on_cell_data});
}

std::optional<Expr> Tree::simplified(Op op, Expr a, Expr b) {
  const std::optional<double> left = a.constant();
  const std::optional<double> right = b.constant();
  if (left && right) return constant(apply(op, *left, *right));
  if (op == Op::add && left == 0) return b;
  if ((op == Op::add || op == Op::subtract) && right == 0) return a;
  if (op == Op::subtract && left == 0) return -b;
  if (op == Op::multiply && (left == 1 || right == 0)) return b;
  if (op == Op::multiply && left == 0) return a;
  if ((op == Op::multiply || op == Op::divide) && right == 1) return a;
  if (op == Op::gate && left && !std::isnan(*left)) return left == 0 ? constant(0) : b;
  if (op == Op::gate && right == 0) return b;
  if (op == Op::negate && a.node().is(Op::negate)) return a.a();
  if (op == Op::power && right == 0.5) return call(Op::sqrt, a);
  if (op == Op::power && right && std::abs(*right) <= largest_multiplied_power &&
      *right == std::floor(*right)) {
    return integer_power(a, static_cast<int>(*right));
  }
  return std::nullopt;
}

Expr Tree::pointwise(Op op, Expr a, Expr b) {
  if (const auto simpler = simplified(op, a, b)) return *simpler;
  const bool is_partial =
      traits_of(op).is_costly || (op == Op::divide && !std::isnormal(b.constant().value_or(0)));
  return intern(Node::Kind::pointwise, static_cast<int>(op), a, b, 0, is_partial ? on_partial_functions : 0);
}

Expr Tree::lookup(const std::shared_ptr<const Curve>& curve, Expr at, bool is_slope) {
  const auto index = static_cast<int>(std::ranges::find(curves_, curve) - curves_.begin());
  if (index == std::ssize(curves_)) curves_.push_back(curve);
  const Node node{Node::Kind::lookup, 2 * index + (is_slope ? 1 : 0)};
  if (const auto point = at.constant()) return constant(value_of(node, *point, *point));
  return intern(node.kind, node.index, at, at, 0);
}

Expr Tree::derivative(Derivative which, Expr of) {
  if (of.node().is_uniform()) return constant(0);
  return intern(Node::Kind::derivative, static_cast<int>(which), of, of, 1);
}

Expr Tree::shift(Expr of, Offset offset) {
  if (of.node().is_uniform() || (offset.dx == 0 && offset.dy == 0)) return of;
  return intern(Node::Kind::shift, offset.dx + 1 + 3 * (offset.dy + 1), of, of, 0);
}

Expr Tree::div_grad(Expr k, Expr u, Closure closure) {
  if ((k.node().is_uniform() && closure.number() == 0) || u.node().is_uniform()) return k * lap(u);
  return intern(Node::Kind::div_grad, closure.number(), k, u, 1);
}

Expr Tree::flux(const FluxTerm& term, Expr k, Expr u) {
  if (u.node().is_uniform()) return constant(0);
  const int form = static_cast<int>(term.outer) + 2 * (term.inner ? static_cast<int>(*term.inner) : 2) +
                   6 * static_cast<int>(term.scheme) + (term.is_bounded ? 18 : 0);
  return intern(Node::Kind::flux, form * Closure::count + term.closure.number(), k, u, 1);
}

Expr Tree::whole_plane(int operation, int result, Expr operand, Expr start) {
  return intern(Node::Kind::whole_plane, operation * Node::results_per_operation + result, operand, start, 0,
                on_whole_planes);
}

Expr Tree::rebuilt(const Node& node, Expr a, Expr b) {
  using Kind = Node::Kind;
  // clang-format off
  switch (node.kind) {
    case Kind::pointwise: return pointwise(node.op(), a, b);
    case Kind::lookup: return lookup(curves_[node.curve()], a, node.is_slope());
    case Kind::derivative: return derivative(node.derivative(), a);
    case Kind::shift: return shift(a, node.offset());
    case Kind::div_grad: return div_grad(a, b, node.closure());
    case Kind::flux: return flux(node.flux_term(), a, b);
    case Kind::whole_plane: return whole_plane(node.operation(), node.result(), a, b);
    case Kind::constant: case Kind::coordinate: case Kind::argument: case Kind::sum: case Kind::slot:
    case Kind::random: case Kind::cell_data: break;
  }
  // clang-format on
  return intern(node);
}

Expr lap(Expr u) { return u.tree->derivative(Derivative::lap, u); }

Expr div_grad(Expr k, Expr u) { return u.tree->div_grad(k, u); }

Expr grad_sq(Expr u) { return dx(u) * dx(u) + dy(u) * dy(u); }

Expr grad_hess_grad(Expr u) {
  return 0.5 * (plane_lap(u) * grad_sq(u) + p(u) * (dx(u) * dx(u) - dy(u) * dy(u))) + q(u) * (dx(u) * dy(u));
}

Expr hess_sq(Expr u) {
  const Expr hoop = hoop_curvature(u);
  return 0.5 * (plane_lap(u) * plane_lap(u) + p(u) * p(u) + q(u) * q(u)) + hoop * hoop;
}

}  // namespace equipde
