#include "solver/expressions/intervals.hpp"

#include <bit>
#include <limits>
#include <numbers>

namespace equipde {
namespace {

constexpr double pi = std::numbers::pi;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

Bounds exactly(double value) { return std::isnan(value) ? Bounds{{}, true} : Bounds{{value, value}}; }

/// Arithmetic rounds monotonically, but the library's functions may be off by a few units in the last place.
Interval padded(Interval range) {
  constexpr double pad = 8 * epsilon;
  return {range.low * (range.low > 0 ? 1 - pad : 1 + pad), range.high * (range.high > 0 ? 1 + pad : 1 - pad)};
}

/// Of an operation that is monotone in each operand.
Interval at_corners(Op op, Interval a, Interval b) {
  Interval range;
  for (const double left : {a.low, a.high}) {
    for (const double right : {b.low, b.high}) range.include(apply(op, left, right));
  }
  return range;
}

Interval at_ends(Op op, Interval a) {
  Interval range;
  for (const double end : {a.low, a.high}) range.include(apply(op, end, end));
  return range;
}

Interval sizes(Interval a) { return {std::max({a.low, -a.high, 0.0}), a.magnitude()}; }

/// Whether it holds `phase` plus a multiple of `period`.
bool meets(Interval a, double phase, double period) {
  const Interval wide = a.widened(8 * epsilon * (a.magnitude() + period));
  return std::ceil((wide.low - phase) / period) <= (wide.high - phase) / period;
}

Bounds wave(Op op, Interval a, double crest) {
  if (a.is_unbounded()) return {{-1, 1}, true};
  const Interval ends = padded(at_ends(op, a));
  return {{meets(a, crest + pi, 2 * pi) ? -1 : std::max(ends.low, -1.0),
           meets(a, crest, 2 * pi) ? 1 : std::min(ends.high, 1.0)}};
}

/// Of a monotone function that is NaN outside `domain`.
Bounds within(Op op, Interval a, Interval domain) {
  const Interval inside{std::max(a.low, domain.low), std::min(a.high, domain.high)};
  if (inside.is_empty()) return {{}, true};
  const bool leaves = a.low < domain.low || a.high > domain.high;
  const Interval range = at_ends(op, inside);
  return {op == Op::sqrt ? range : padded(range), leaves, false, leaves};
}

Bounds power(Interval a, Interval b) {
  Bounds result{{}, a.low < 0, false, a.low < 0 && a.high >= 0};
  if (a.high >= 0)
    result.include(padded(at_corners(Op::power, {a.low > 0 ? a.low : 0.0, std::abs(a.high)}, b)));
  const bool has_whole_exponent = std::ceil(b.low) <= b.high || a.is_unbounded();
  if (has_whole_exponent && (a.low < 0 || (a.low == 0 && b.low < 0))) {
    const double size = padded(at_corners(Op::power, sizes(a), b)).high;
    result.include({-size, size});
  }
  result.may_jump = a.contains(0) && b.contains(0);
  return result;
}

/// For operands that are not empty, with only the switches that the operation itself brings.
Bounds own_bounds(Op op, Interval a, Interval b, bool is_same) {
  const auto stepped = [](Interval range) { return Bounds{range, false, !range.is_point()}; };
  const auto truth = [&](bool is_sure, bool is_possible) {
    return stepped({is_sure ? 1.0 : 0.0, is_possible ? 1.0 : 0.0});
  };
  const bool overlap = a.low < b.high && b.low < a.high;
  switch (op) {
    case Op::divide:
      if (b.contains(0)) return {Interval::all(), a.contains(0) || a.is_unbounded()};
      [[fallthrough]];
    case Op::add:
    case Op::subtract:
      if (a.is_unbounded() && b.is_unbounded()) return {Interval::all(), true};
      return {at_corners(op, a, b)};
    case Op::multiply:
      if (is_same) return {at_ends(op, sizes(a))};
      if ((a.contains(0) && b.is_unbounded()) || (b.contains(0) && a.is_unbounded()))
        return {Interval::all(), true};
      return {at_corners(op, a, b)};
    case Op::power:
      return power(a, b);
    case Op::min:
    case Op::max:
      return {at_corners(op, a, b), false, false, overlap};
    case Op::atan2:
      if (a.contains(0) && b.low <= 0) return stepped({-pi, pi});
      return {padded(at_corners(op, a, b))};
    case Op::less:
      return truth(a.high < b.low, a.low < b.high);
    case Op::less_equal:
      return truth(a.high <= b.low, a.low <= b.high);
    case Op::equal:
      return truth(a.is_point() && b.is_point() && a.low == b.low, a.low <= b.high && b.low <= a.high);
    case Op::negate:
      return {{-a.high, -a.low}};
    case Op::abs:
      return {sizes(a), false, false, a.low < 0 && a.high > 0};
    case Op::sign:
    case Op::floor:
      return stepped(at_ends(op, a));
    case Op::sqrt:
    case Op::log:
      return within(op, a, {0, INFINITY});
    case Op::asin:
    case Op::acos:
      return within(op, a, {-1, 1});
    case Op::sin:
      return wave(op, a, pi / 2);
    case Op::cos:
      return wave(op, a, 0);
    case Op::tan:
      if (a.is_unbounded() || meets(a, pi / 2, pi)) return {Interval::all(), a.is_unbounded()};
      return {padded(at_ends(op, a))};
    case Op::cosh:
      return {padded(at_ends(op, sizes(a)))};
    case Op::exp:
    case Op::atan:
    case Op::sinh:
    case Op::tanh:
    case Op::erf:
    case Op::erfc:
      return {padded(at_ends(op, a))};
    case Op::gate:
      break;
  }
  return {Interval::all(), true, true};
}

void inherit(Bounds& result, const Bounds& operand) {
  result.may_be_nan |= operand.may_be_nan;
  result.may_jump |= operand.may_jump;
  result.may_bend |= operand.may_bend;
}

Bounds gated(const Bounds& a, const Bounds& b) {
  if (a.is_empty()) return a;
  Bounds result = a.magnitude() == 0 ? exactly(0) : b;
  if (a.contains(0) && !a.is_point()) {
    result.include(0);
    result.may_jump = true;
  }
  if (a.may_be_nan) inherit(result, a);
  return result;
}

Bounds operated(Op op, const Bounds& a, const Bounds& b, bool is_same) {
  if (op == Op::gate) return gated(a, b);
  const bool has_nan = a.may_be_nan || b.may_be_nan;
  // Zero stands for both of its signs, which some operations tell apart.
  if (!has_nan && a.is_point() && b.is_point() && a.low != 0 && b.low != 0)
    return exactly(apply(op, a.low, b.low));
  if (!has_nan && (op == Op::min || op == Op::max) && (a.high <= b.low || b.high <= a.low))
    return (a.high <= b.low) == (op == Op::min) ? a : b;

  Bounds result = a.is_empty() || b.is_empty() ? Bounds{} : own_bounds(op, a, b, is_same);
  inherit(result, a);
  inherit(result, b);
  if (has_nan && op == Op::power) result.include(1);
  if (has_nan && (op == Op::less || op == Op::less_equal || op == Op::equal)) {
    result.include(0);
    result.may_be_nan = false;
    result.may_jump = true;
  }
  return result;
}

Bounds looked_up(const Curve& curve, bool is_slope, const Bounds& at) {
  if (at.is_empty()) return at;
  const auto value = [&](double x) { return is_slope ? curve.slope(x) : curve(x); };
  const std::span<const double> knots = curve.knots();
  const auto first = std::ranges::upper_bound(knots, at.low);
  const auto last = std::ranges::upper_bound(knots, at.high);
  Bounds result = exactly(value(at.low));
  result.include(value(at.high));
  for (const double knot : std::span(first, last)) {
    result.include(value(knot));
    result.include(value(std::nextafter(knot, at.low)));  // which may round past the knot's own value
  }
  (is_slope ? result.may_jump : result.may_bend) = first != last;
  inherit(result, at);
  return result;
}

/// A number that changes where a pointwise node switches.
double side_of(const Tree& tree, const Node& node, double a, double b) {
  if (std::isnan(node.value)) return 0.5;
  if (node.kind == Node::Kind::lookup) {
    const std::span<const double> knots = tree.curve_at(node.curve())->knots();
    return static_cast<double>(std::ranges::upper_bound(knots, a) - knots.begin());
  }
  if (node.is(Op::min) || node.is(Op::max)) return a < b ? 1 : 0;
  if (node.is(Op::abs) || (node.is(Op::atan2) && b < 0)) return a < 0 ? 1 : 0;
  if (node.is(Op::gate)) return a == 0 ? 1 : 0;
  return traits_of(node.op()).jumps ? node.value + 0.0 : 0;
}

/// None for a leaf that a box does not set.
std::optional<Interval> given_by(const Box& box, const Node& leaf) {
  if (leaf.kind == Node::Kind::coordinate) return box.along(static_cast<Axis>(leaf.index));
  if (leaf.kind == Node::Kind::argument && leaf.index == 0) return box.time;
  if (leaf.kind != Node::Kind::slot) return std::nullopt;
  return leaf.index < std::ssize(box.slots) ? box.slots[leaf.index] : Interval::all();
}

}  // namespace

IntervalEvaluator::IntervalEvaluator(Expr formula) : tree_(formula.tree) {
  const std::vector<NodeId> ids =
      tree_->below({&formula.id, 1}, [](const Node& node) { return !node.is_pointwise(); });
  for (const NodeId id : ids) {
    Node& node = nodes_.emplace_back((*tree_)[id]);
    for (NodeId* operand : {&node.a, &node.b})
      *operand = static_cast<NodeId>(std::ranges::lower_bound(ids, *operand) - ids.begin());
    Bounds& bounds = bounds_.emplace_back(Interval::all());
    if (node.kind == Node::Kind::constant) bounds = exactly(node.value);
    if (node.kind != Node::Kind::cell_data) continue;
    bounds = {{}, false, true};
    for (const double value : tree_->cell_data_at(node.index).cells.values) {
      bounds.include(value);
      bounds.may_be_nan |= std::isnan(value);
    }
  }
}

Bounds IntervalEvaluator::operator()(const Box& box) {
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    Bounds& own = bounds_[i];
    if (node.kind == Node::Kind::pointwise) {
      own = operated(node.op(), bounds_[node.a], bounds_[node.b], node.a == node.b);
    } else if (node.kind == Node::Kind::lookup) {
      own = looked_up(*tree_->curve_at(node.curve()), node.is_slope(), bounds_[node.a]);
    } else if (const auto given = given_by(box, node)) {
      own = {*given};
    }
    if (own.is_empty() || (own.is_point() && !own.may_be_nan)) own.may_jump = own.may_bend = false;
  }
  return bounds_.back();
}

std::uint64_t IntervalEvaluator::branch_at(const Box& box) {
  std::uint64_t hash = 0;
  for (Node& node : nodes_) {
    if (node.is_pointwise()) {
      const double a = nodes_[node.a].value;
      const double b = nodes_[node.b].value;
      node.value = tree_->value_of(node, a, b);
      hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(side_of(*tree_, node, a, b))) *
             0x9e3779b97f4a7c15U;
    } else if (const auto given = given_by(box, node)) {
      node.value = given->middle();
    }
  }
  return hash;
}

}  // namespace equipde
