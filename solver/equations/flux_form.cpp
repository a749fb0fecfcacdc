#include "solver/equations/flux_form.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

constexpr Offset to_right{1, 0};
constexpr Offset to_top{0, 1};
constexpr Offset to_corner{1, 1};

/// Keeps 0 / 0 away, in either precision.
constexpr double tiny = 1e-37;

/// Over the four cells around the top right corner.
template <class At>
Expr over_corner(Op op, At at) {
  const auto pair = [&](Expr a, Expr b) { return a == b && op != Op::add ? a : call(op, a, b); };
  return pair(pair(at({}), at(to_corner)), pair(at(to_right), at(to_top)));
}

Expr over_corner(Op op, Expr value) {
  return over_corner(op, [&](Offset offset) { return shift(value, offset); });
}

/// δxy u at the top right corner.
Expr twist(Expr u) { return (shift(u, to_corner) - shift(u, to_top)) - rise(u, Side::right); }

/// Over a cell's four corners, of a value at the top right one: as a sum, or as δxy.
Expr around_cell(Op op, Expr corner) {
  return call(op, call(op, corner, shift(corner, {-1, 0})),
              call(op, shift(corner, {0, -1}), shift(corner, {-1, -1})));
}

/// k · difference, as a constant times a value. Dividing by a resistance saves forming its reciprocal.
std::pair<double, Expr> conducted(Expr k, Expr difference) {
  if (k.node().is(Op::divide) && k.a().constant()) return {*k.a().constant(), difference / k.b()};
  return {1, k * difference};
}

/// The sum or the difference of the fluxes through a cell's two faces along an axis.
Expr across_cell(Op op, const Conductances& k, Expr u, Axis axis) {
  const Side high = axis == Axis::x ? Side::right : Side::top;
  const auto [factor, flux] = conducted(k.on(high), rise(u, high));
  return factor * call(op, flux, shift(flux, axis == Axis::x ? Offset{-1, 0} : Offset{0, -1}));
}

Expr second_difference(const Conductances& k, Expr u, Axis axis) {
  return across_cell(Op::subtract, k, u, axis);
}

}  // namespace

std::span<const MeanPoint> mean_rule(Expr k, std::span<const int> slots) {
  static constexpr std::array<MeanPoint, 1> midpoint{{{0.5, 1}}};
  static constexpr double offset = 0.3872983346207417;  // √15 / 10
  static constexpr std::array<MeanPoint, 3> gauss{
      {{0.5 - offset, 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + offset, 5.0 / 18}}};
  const auto passes = [&](Expr part) {
    return part.node().kind == Node::Kind::slot && std::ranges::count(slots, part.node().index) > 0;
  };
  for (const Expr part : pointwise_inputs(k)) {
    if (!passes(part)) continue;
    const std::optional<Expr> slope = coefficient_of(k, part);
    if (!slope || std::ranges::any_of(pointwise_inputs(*slope), passes)) return gauss;
  }
  return midpoint;
}

Expr harmonic_mean(Expr a, Expr b) {
  if (a == b) return a;
  const Expr total = call(Op::max, call(Op::abs, a) + call(Op::abs, b), tiny);
  return a * (call(Op::abs, b) / total) + b * (call(Op::abs, a) / total);
}

Conductances Conductances::of(Expr k, const std::map<NodeId, Expr>& averaged,
                              const std::map<NodeId, Expr>& local, std::span<const MeanPoint> rule) {
  const auto in_cell = [&](Offset cell, auto mean) {
    if (averaged.empty()) return shift(substituted(k, local), cell);
    std::map<NodeId, Expr> values;
    for (const auto& [id, value] : local) values[id] = shift(value, cell);
    for (const auto& [id, value] : averaged) values[id] = mean(value);
    return substituted(k, values);
  };
  const auto on_face = [&](Offset beyond) {
    Expr total = k.tree->constant(0);
    for (const MeanPoint point : rule) {
      const auto between = [&](Expr value) {
        return (1 - point.share) * value + point.share * shift(value, beyond);
      };
      total = total + point.weight * harmonic_mean(in_cell({}, between), in_cell(beyond, between));
    }
    return total;
  };
  const auto mean = [](Expr value) { return 0.25 * over_corner(Op::add, value); };
  return {on_face(to_right), on_face(to_top),
          over_corner(Op::min, [&](Offset cell) { return in_cell(cell, mean); })};
}

Conductances Conductances::of_resistance(Expr resistance, double unit) {
  const auto on_face = [&](Offset beyond) { return 2 * unit / (resistance + shift(resistance, beyond)); };
  return {on_face(to_right), on_face(to_top), unit / over_corner(Op::max, resistance)};
}

Conductances Conductances::within(Expr is_open) const {
  return {right * (is_open * shift(is_open, to_right)), top * (is_open * shift(is_open, to_top)),
          corner * over_corner(Op::multiply, is_open)};
}

void Conductances::add_diagonals(Expr share, Expr is_open) {
  const Expr mean = 0.5 * share * ((right + shift(right, to_top)) + (top + shift(top, to_right)));
  diagonals = {mean * (is_open * shift(is_open, to_corner)),
               mean * (shift(is_open, to_right) * shift(is_open, to_top))};
}

Expr Conductances::on(Side side) const {
  const Expr high = normal_of(side) == Axis::x ? right : top;
  return is_low(side) ? shift(high, face_offsets[index_of(side)]) : high;
}

Expr rise(Expr u, Side side) { return shift(u, face_offsets[index_of(side)]) - u; }

Expr flux_divergence(const Conductances& k, Expr u, const std::array<Expr, 2>& ramp) {
  const auto [factor, cross] = conducted(k.corner, twist(u));
  Expr sum = second_difference(k, u, Axis::x) + second_difference(k, u, Axis::y) +
             factor / 6 * around_cell(Op::subtract, cross);
  sum = sum + ramp[0] * (k.right - k.on(Side::left)) + ramp[1] * (k.top - k.on(Side::bottom));
  if (!k.diagonals) return sum;
  const Expr rising = (*k.diagonals)[0] * (shift(u, to_corner) - u + (ramp[0] + ramp[1]));
  const Expr falling = (*k.diagonals)[1] * (shift(u, to_top) - shift(u, to_right) + (ramp[1] - ramp[0]));
  return sum + ((rising - shift(rising, {-1, -1})) + (shift(falling, {-1, 0}) - shift(falling, {0, -1})));
}

Expr corner_flux(const Conductances& k, Expr u, Side first, Side second) {
  const auto is_at = [&](Side side) { return first == side || second == side; };
  return (is_low(first) == is_low(second) ? 1.0 : -1.0) / 6 *
         shift(k.corner * twist(u), {is_at(Side::left) ? -1 : 0, is_at(Side::bottom) ? -1 : 0});
}

Expr flux_gain(const Conductances& k) {
  Expr faces = k.corner.tree->constant(0);
  for (const Side side : all_sides) faces = faces + call(Op::abs, k.on(side));
  if (k.diagonals) {
    const auto [rising, falling] = *k.diagonals;
    for (const Expr each :
         {rising, shift(rising, {-1, -1}), shift(falling, {-1, 0}), shift(falling, {0, -1})})
      faces = faces + call(Op::abs, each);
  }
  // Corners take from the faces' weights, as long as k is positive.
  return 2 * faces - 1.0 / 3 * around_cell(Op::add, k.corner);
}

Expr open_difference(Derivative which, const Conductances& open, Expr u) {
  if (which == Derivative::p)
    return second_difference(open, u, Axis::x) - second_difference(open, u, Axis::y);
  if (which == Derivative::q) return 0.5 * around_cell(Op::add, open.corner * twist(u));
  const bool is_x = which == Derivative::dx;
  const Expr count = open.on(is_x ? Side::left : Side::bottom) + open.on(is_x ? Side::right : Side::top);
  return across_cell(Op::add, open, u, is_x ? Axis::x : Axis::y) / call(Op::max, count, 1);
}

}  // namespace equipde
