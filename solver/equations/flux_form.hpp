// Compact differences at unit spacing, as fluxes through faces that a material weights or a mask closes.
#pragma once

#include <map>

#include "solver/expressions/tree.hpp"

namespace equipde {

/// A conductivity on each cell's right and top faces, and at the corner between them.
struct Conductances {
  Expr right;
  Expr top;
  Expr corner;

  /// Harmonic means on the faces, and the least of four cells at the corner. The slots in `averaged` enter
  /// `k` as their mean over those cells, so that k(u) conducts into a cell where it is zero, and never sees a
  /// ghost value. Its other inputs, in `local`, enter cell by cell. Both map a node of `k` to its value.
  static Conductances of(Expr k, const std::map<NodeId, Expr>& averaged, const std::map<NodeId, Expr>& local);

  /// The same in fewer operations, from the resistance `unit` / k in each cell.
  static Conductances of_resistance(Expr resistance, double unit);

  /// Closed next to the cells where `is_open` is 0 rather than 1.
  [[nodiscard]] Conductances within(Expr is_open) const;

  [[nodiscard]] Expr on(Side side) const;
};

/// Zero if the signs differ.
[[nodiscard]] Expr harmonic_mean(Expr a, Expr b);

/// The neighbour across a side, less the cell.
[[nodiscard]] Expr rise(Expr u, Side side);

/// Five-point fluxes plus δxy(k · δxy u) / 6. It is conservative, monotone, and for uniform k isotropic.
[[nodiscard]] Expr flux_divergence(const Conductances& k, Expr u);

/// The sum of the sizes of the weights in `flux_divergence`, which bounds its spectral radius.
[[nodiscard]] Expr flux_gain(const Conductances& k);

/// dx, dy, p or q from the open faces and corners alone, with conductances of 0 and 1.
[[nodiscard]] Expr open_difference(Derivative which, const Conductances& open, Expr u);

}  // namespace equipde
