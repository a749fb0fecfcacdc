// Wall conditions as the kernels see them: every ghost cell is a signed mirror image plus a number.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/grid.hpp"
#include "kernels/program.hpp"

namespace equipde {

/// ghost(layer, position) = sign · mirror(layer, position) + offsets[layer][position]. Layer 0 touches the
/// wall, and its mirror is the first cell inside.
struct WallGhosts {
  double sign = 1;
  /// `width` layers of (cells along the wall + 2 · width) positions. Empty on a periodic axis.
  std::vector<double> offsets;

  /// For a gradient that depends on the wall's own value: spacing times that gradient, as the one output of a
  /// program that is evaluated at the cell next to the wall. It has only `Input` 0 (that cell), `Uniform`,
  /// `Coordinate`, `Pointwise` and `Lookup`, outlives the sweeper, and is the same for this wall at every
  /// level. The sign is then 1.
  const Program* response = nullptr;
  std::vector<double> response_scalars;
};

/// The ghosts of one unknown at one time.
///
/// Left and right are filled first, on the grid's own rows; then bottom and top, over the ghost columns too,
/// which gives the corners. Each pair is filled layer by layer, alternating sides, since on a grid narrower
/// than `width` a mirror cell is itself a ghost.
///
/// Responses come on top of that fill. Along one axis, a wall's response r adds (2 · layer + 1) · r like an
/// offset, which gives a term Rx(x, y) on the grid's own rows and Ry(x, y) on its own columns. Any ghost,
/// corners included, gains Rx(x, fold(y)) + Ry(fold(x), y).
struct Ghosts {
  int width = 0;
  PerSide<WallGhosts> walls;

  /// Index into `offsets`, for a position from -width to cells + width - 1, or any position if periodic.
  [[nodiscard]] std::size_t index(const GridAxis& tangent, int layer, int position) const {
    return static_cast<std::size_t>(layer) * (tangent.cells + 2 * width) + width + tangent.wrap(position);
  }
};

}  // namespace equipde
