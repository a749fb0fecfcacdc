// What the host tells one launch of the sweep. NVRTC compiles this text too, so it uses no standard headers.
#pragma once

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

#include "kernels/curve_table.hpp"
#include "kernels/reflection.hpp"

namespace equipde::cuda {

inline constexpr int warp_size = 32;

/// One axis of the grid and how it is cut into tiles.
struct PassAxis {
  double low;
  int cells;
  bool periodic;
  int tiles;
  int owned;      ///< Cells that a tile writes back.
  int halo;       ///< Cells that it holds before those.
  int first = 0;  ///< As `Grid::first_row` and `Grid::row_period`.
  int period = 0;

  [[nodiscard]] EQUIPDE_HOST_DEVICE bool contains(int index) const { return index >= 0 && index < cells; }

  [[nodiscard]] EQUIPDE_HOST_DEVICE int wrap(int index) const {
    return periodic ? wrapped_index(index, cells) : index;
  }

  /// As `Grid::whole_row`.
  [[nodiscard]] EQUIPDE_HOST_DEVICE int whole(int index) const {
    return PassAxis{0, period, period > 0, 0, 0, 0}.wrap(first + wrap(index));
  }

  /// As `GridAxis::fold`.
  [[nodiscard]] EQUIPDE_HOST_DEVICE int fold(int index) const {
    return periodic ? wrapped_index(index, cells) : mirrored_index(index, cells);
  }
};

/// One unknown's `Ghosts` as an array: four signs, each side's response scalars, then each side's offsets.
/// Sides count as in `Side`.
struct GhostLayout {
  int width;
  int nx;
  int ny;
  int response_scalars;  ///< Room for this many per side.

  [[nodiscard]] EQUIPDE_HOST_DEVICE int scalars_index(int side) const { return 4 + side * response_scalars; }

  [[nodiscard]] EQUIPDE_HOST_DEVICE int offset_index(int side, int layer, int position) const {
    const int x_wall = ny + 2 * width;
    const int y_wall = nx + 2 * width;
    const int row_start = side < 2 ? (side * width + layer) * x_wall
                                   : 2 * width * x_wall + ((side - 2) * width + layer) * y_wall;
    return scalars_index(4) + row_start + width + position;
  }

  [[nodiscard]] EQUIPDE_HOST_DEVICE int size() const {
    return scalars_index(4) + 2 * width * (nx + ny + 4 * width);
  }
};

/// Integers ordered as the numbers they stand for, with NaN greatest, so that one atomic maximum reduces
/// them.
using OrderedKey = unsigned long long;
inline constexpr OrderedKey sign_bit = OrderedKey{1} << 63;

EQUIPDE_HOST_DEVICE inline OrderedKey key_of(double value) {
  OrderedKey bits = 0;
  memcpy(&bits, &value, sizeof bits);
  if (value != value) return ~OrderedKey{0};
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

EQUIPDE_HOST_DEVICE inline double value_of(OrderedKey key) {
  const OrderedKey bits = (key & sign_bit) != 0 ? key ^ sign_bit : ~key;
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

struct PassLevel {
  long long ghost_start;  ///< Where in `Pass::ghosts` the first unknown's are.
  unsigned long long random_key;
};

/// Several levels of one program, in one pass over memory. Untyped pointers are in the working precision.
struct Pass {
  PassAxis x;
  PassAxis y;
  double spacing;
  int pitch;      ///< Cells from one row of a plane to the next.
  int tile_rows;  ///< Halos included.
  bool resident;  ///< One tile holds the whole grid, and renews even a periodic halo at every level.
  int levels;
  int watched_begin;  ///< Rows.
  int watched_end;

  const void* scalars;  ///< The program's, level after level.
  const void* ghosts;
  const CurveTable* curves;  ///< In the order of `curves_of`.
  const PassLevel* per_level;
  GhostLayout ghost_layout;
  OrderedKey* extents;  ///< Per watched value, the greatest of -value and of value. Null if not wanted.
  void* workspace;      ///< For spilled tiles: one tile's buffers per block.
};

/// The kernel's second parameter, as long as its program needs: first the planes to load, by slot and then
/// the given ones, and then the planes to store, by slot. Null where no level reads the plane, or where the
/// slot ends up with a plane that exists already.
template <int count>
struct PassPlanes {
  void* at[count];
};

/// The rows to sum, one for each block.
struct RowSums {
  const void* rows;
  int pitch;
  int length;
  double* sums;
};

}  // namespace equipde::cuda
