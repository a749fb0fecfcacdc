// Compact differences at unit spacing, as fluxes through faces that a material weights or a mask closes.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>

#include "solver/expressions/tree.hpp"

namespace equipde {

/// A point between two values, as the share of the way from the first, and its weight in a mean.
struct MeanPoint {
  double share;
  double weight;
};

/// For the mean of k as these slots pass between two values: the midpoint if k is linear in them, and
/// otherwise Gauss's three points.
[[nodiscard]] std::span<const MeanPoint> mean_rule(Expr k, std::span<const int> slots);

/// A conductivity on each cell's right and top faces, and at the corner between them.
struct Conductances {
  Expr right;
  Expr top;
  Expr corner;
  /// Across that corner: from the cell itself, and between its neighbours to the right and on top.
  std::optional<std::array<Expr, 2>> diagonals;

  /// Harmonic means on the faces, and the least of four cells at the corner. A face takes the mean of `k` as
  /// the slots in `averaged` pass between its two cells, so that k(u) conducts into a cell where it is zero.
  /// Its other inputs, in `local`, enter cell by cell. Both map a node of `k` to its value.
  static Conductances of(Expr k, const std::map<NodeId, Expr>& averaged, const std::map<NodeId, Expr>& local,
                         std::span<const MeanPoint> rule);

  /// The same in fewer operations, from the resistance `unit` / k in each cell.
  static Conductances of_resistance(Expr resistance, double unit);

  /// Closed next to the cells where `is_open` is 0 rather than 1.
  [[nodiscard]] Conductances within(Expr is_open) const;

  /// Joins diagonal neighbours that are open, by `share` times the mean of the two open faces between them.
  void add_diagonals(Expr share, Expr is_open);

  [[nodiscard]] Expr on(Side side) const;
};

/// Zero if the signs differ.
[[nodiscard]] Expr harmonic_mean(Expr a, Expr b);

/// The neighbour across a side, less the cell.
[[nodiscard]] Expr rise(Expr u, Side side);

/// Five-point fluxes plus δxy(k · δxy u) / 6. It is conservative, monotone, and for uniform k isotropic. On
/// top of u there is a `ramp`, which rises by so much per cell along each axis.
[[nodiscard]] Expr flux_divergence(const Conductances& k, Expr u, const std::array<Expr, 2>& ramp);

/// That term's part from a cell's corner between two of its sides.
[[nodiscard]] Expr corner_flux(const Conductances& k, Expr u, Side first, Side second);

/// The sum of the sizes of the weights in `flux_divergence`, which bounds its spectral radius.
[[nodiscard]] Expr flux_gain(const Conductances& k);

/// dx, dy, p or q from the open faces and corners alone, with conductances of 0 and 1.
[[nodiscard]] Expr open_difference(Derivative which, const Conductances& open, Expr u);

}  // namespace equipde
