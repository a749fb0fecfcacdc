// The box's walls and the body's shape as formulas in x and y.
#pragma once

#include <numbers>

#include "solver/expressions/calculus.hpp"

namespace equipde {

constexpr Side low_side(Axis axis) { return sides_across(axis).front(); }
constexpr Side high_side(Axis axis) { return sides_across(axis).back(); }
constexpr Side opposite(Side side) {
  return is_low(side) ? high_side(normal_of(side)) : low_side(normal_of(side));
}
constexpr Offset towards(Side side) { return face_offsets[index_of(side)]; }

/// The length across the plane that a point stands for: its circle in a body of revolution, and otherwise 1.
[[nodiscard]] inline Expr swept_length(Tree& tree) {
  return tree.is_axisymmetric ? 2 * std::numbers::pi * tree.coordinate(Axis::x) : tree.constant(1);
}

class WallGeometry {
 public:
  /// `whole` is the grid of all processes.
  WallGeometry(Tree& tree, const Grid& whole) : tree_(tree), grid_(whole) {}

  [[nodiscard]] bool has(Side side) const { return !grid_.along(normal_of(side)).periodic; }

  /// The coordinate that lies this many cells inside a wall.
  [[nodiscard]] Expr inside(Side side, double cells) const {
    const GridAxis& axis = grid_.along(normal_of(side));
    return tree_.constant(axis.low + (is_low(side) ? cells : axis.cells - cells) * grid_.spacing);
  }

  /// 1 in the layer of cells whose centres lie this many cells inside a wall, and otherwise 0.
  [[nodiscard]] Expr is_at(Side side, double cells) const {
    return call(Op::less, call(Op::abs, tree_.coordinate(normal_of(side)) - inside(side, cells)),
                grid_.spacing / 2);
  }
  [[nodiscard]] Expr is_beside(Side side) const { return is_at(side, 0.5); }

  /// 0 in the cells whose high face along the axis is one of the closed walls, and otherwise 1.
  [[nodiscard]] Expr is_open(Axis axis, const PerSide<bool>& is_closed) const {
    Expr open = tree_.constant(1);
    for (const Side side : sides_across(axis)) {
      if (is_closed[index_of(side)]) open = open * (1 - is_at(side, is_low(side) ? -0.5 : 0.5));
    }
    return open;
  }

  /// A condition's formula, whose switches see the wall's own coordinate.
  [[nodiscard]] Expr exactly_on(Side side, Expr formula) const {
    return can_jump(formula) ? substituted(formula, {{tree_.coordinate(normal_of(side)).id, inside(side, 0)}})
                             : formula;
  }

  /// A formula as it is on a wall. A material that ends there is the one inside.
  [[nodiscard]] Expr on(Side side, Expr formula) const {
    constexpr double inset = 1e-6;
    return substituted(formula,
                       {{tree_.coordinate(normal_of(side)).id, inside(side, can_jump(formula) ? inset : 0)}});
  }

  /// The area of a cell's face over that of a section through its centre.
  [[nodiscard]] Expr face_share(Side side) const {
    if (!tree_.is_axisymmetric || normal_of(side) != Axis::x) return tree_.constant(1);
    return 1 + (is_low(side) ? -0.5 : 0.5) * grid_.spacing / tree_.coordinate(Axis::x);
  }

 private:
  Tree& tree_;
  const Grid& grid_;
};

}  // namespace equipde
