// Bounds on a pointwise formula over a box, which tell what samples cannot: that nothing lies between them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "solver/expressions/tree.hpp"

namespace equipde {

/// Closed, and empty until it includes something.
struct Interval {
  double low = INFINITY;
  double high = -INFINITY;

  [[nodiscard]] static Interval all() { return {-INFINITY, INFINITY}; }

  [[nodiscard]] bool is_empty() const { return low > high; }
  [[nodiscard]] bool is_point() const { return low == high; }
  [[nodiscard]] bool is_unbounded() const { return low == -INFINITY || high == INFINITY; }
  [[nodiscard]] bool contains(double value) const { return low <= value && value <= high; }
  [[nodiscard]] double width() const { return low < high ? high - low : 0; }
  [[nodiscard]] double middle() const { return (low + high) / 2; }
  [[nodiscard]] double magnitude() const { return is_empty() ? 0 : std::max(-low, high); }
  [[nodiscard]] Interval widened(double by) const { return {low - by, high + by}; }

  /// NaN is left out.
  void include(double value) { include({value, value}); }
  void include(const Interval& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

struct Box {
  Interval x;
  Interval y;
  Interval time{0, 0};
  /// By slot. Any other slot, and any sum, may have every value.
  std::span<const Interval> slots;

  [[nodiscard]] const Interval& along(Axis axis) const { return axis == Axis::x ? x : y; }
  [[nodiscard]] Box with(Axis axis, Interval span) const {
    Box box = *this;
    (axis == Axis::x ? box.x : box.y) = span;
    return box;
  }
};

/// Every value that a formula is computed to have in a box, but NaN. What it rules out is sure; what it
/// allows need not occur.
struct Bounds : Interval {
  bool may_be_nan = false;
  bool may_jump = false;
  bool may_bend = false;  ///< At a kink, or where it ceases to be defined.

  [[nodiscard]] bool may_switch() const { return may_jump || may_bend; }
};

class IntervalEvaluator {
 public:
  explicit IntervalEvaluator(Expr formula);

  [[nodiscard]] Bounds operator()(const Box& box);
  /// A hash of the side that each switch takes at the box's middle. A switch lies between points that differ.
  [[nodiscard]] std::uint64_t branch_at(const Box& box);

 private:
  const Tree* tree_;
  std::vector<Node> nodes_;  ///< Renumbered, with the formula last.
  std::vector<Bounds> bounds_;
};

}  // namespace equipde
