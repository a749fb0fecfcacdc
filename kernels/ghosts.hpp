// Wall conditions as the kernels see them: every ghost cell is a signed mirror image plus a number.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/grid.hpp"

namespace equipde {

/// ghost(layer, position) = sign · mirror(layer, position) + offsets[layer][position]. Layer 0 touches the
/// wall, and its mirror is the first cell inside.
struct WallGhosts {
  double sign = 1;
  /// `width` layers of (cells along the wall + 2 · width) positions. Empty on a periodic axis.
  std::vector<double> offsets;
};

/// The ghosts of one unknown at one time.
///
/// Left and right are filled first, on the grid's own rows; then bottom and top, over the ghost columns too,
/// which gives the corners. Each pair is filled layer by layer, alternating sides, since on a grid narrower
/// than `width` a mirror cell is itself a ghost.
struct Ghosts {
  int width = 0;
  PerSide<WallGhosts> walls;

  /// Index into `offsets`, for a position from -width to cells + width - 1, or any position if periodic.
  [[nodiscard]] std::size_t index(const GridAxis& tangent, int layer, int position) const {
    return static_cast<std::size_t>(layer) * (tangent.cells + 2 * width) + width + tangent.wrap(position);
  }
};

}  // namespace equipde
