// A block's tile of the grid: its place, its traffic with global memory, and its ghost cells.
#pragma once

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/pass.hpp"
#include "kernels/cuda/shared_memory.cuh"

namespace equipde::cuda {

/// Rows `first` to `end` - 1 of a tile.
struct Band {
  int first;
  int end;
};

/// A tile is a warp of `C` wide. Shared memory holds several buffers of its size, named by where they start.
/// `column` and `row` count within the tile, `x` and `y` within the grid.
template <class C, int warps, int reach>
class Tile {
 public:
  using Real = C::Real;
  static constexpr int width = warp_size * C::count;

  __device__ __forceinline__ explicit Tile(const Pass& pass)
      : pass_(pass),
        lane_(threadIdx.x),
        warp_(__shfl_sync(whole_warp, threadIdx.y, 0)),  // Shows the compiler that rows do not diverge.
        x0_(static_cast<int>(blockIdx.x) % pass.x.tiles * pass.x.owned - pass.x.halo),
        y0_(static_cast<int>(blockIdx.x) / pass.x.tiles * pass.y.owned - pass.y.halo) {}

  __device__ __forceinline__ int buffer_start(int number) const {
    return number * pass_.tile_rows * warp_size;
  }

  /// This lane's share of a buffer's row.
  __device__ __forceinline__ C& at(int buffer, int row) const {
    return shared_memory<C>()[buffer + row * warp_size + lane_];
  }

  /// This warp's share of the rows within `margin` of those that `levels_left` more levels depend on.
  __device__ __forceinline__ Band band(int levels_left, int margin) const {
    const int spread = pass_.resident ? 0 : levels_left * reach;
    int first = pass_.y.halo - spread;
    int end = owned_rows_end() + spread;
    if (bounded(pass_.y)) {
      first = greater(first, -y0_);
      end = lesser(end, pass_.y.cells - y0_);
    }
    const unsigned rows = end - first + 2 * margin;
    return {first - margin + static_cast<int>(rows * warp_ / warps),
            first - margin + static_cast<int>(rows * (warp_ + 1) / warps)};
  }

  /// Bit i says whether this lane's cell i is the tile's to write.
  __device__ __forceinline__ unsigned owned_cells() const {
    const int column = lane_ * C::count;
    if (column < pass_.x.halo || column >= pass_.x.halo + pass_.x.owned) return 0;
    return (1U << greater(0, lesser(C::count, pass_.x.cells - lane_x()))) - 1;
  }

  __device__ __forceinline__ C x_centres() const {
    C cells;
#pragma unroll
    for (int i = 0; i < C::count; ++i) cells.at[i] = centre(pass_.x, lane_x() + i);
    return cells;
  }

  __device__ __forceinline__ C y_centres(int row) const { return C::all(centre(pass_.y, y0_ + row)); }

  /// Cells past a wall are left as they are. Follow with `finish_copies`.
  __device__ __forceinline__ void load(int buffer, const Real* plane) const {
    using Chunk = Cells<Real, alignof(C) / sizeof(Real)>;
    const int x = pass_.x.wrap(lane_x());
    const bool whole = x >= 0 && x % C::count == 0 && x + C::count <= pass_.x.cells;
    for (int row = warp_; row < pass_.tile_rows; row += warps) {
      const int y = pass_.y.wrap(y0_ + row);
      if (!pass_.y.contains(y)) continue;
      const Real* from = plane + static_cast<long long>(y) * pass_.pitch;
      Real* to = at(buffer, row).at;
      if (whole) {
#pragma unroll
        for (int i = 0; i < C::count; i += Chunk::count) {
          start_copy(reinterpret_cast<Chunk*>(to + i), reinterpret_cast<const Chunk*>(from + x + i));
        }
      } else {
#pragma unroll 1
        for (int i = 0; i < C::count; ++i) {
          const int cell = pass_.x.wrap(x + i);
          if (pass_.x.contains(cell)) start_copy(to + i, from + cell);
        }
      }
    }
  }

  /// The last lane of a row may also write into the plane's padding.
  __device__ __forceinline__ void store(int buffer, Real* plane) const {
    if (owned_cells() == 0) return;
    for (int row = pass_.y.halo + warp_; row < owned_rows_end(); row += warps) {
      *reinterpret_cast<C*>(plane + static_cast<long long>(y0_ + row) * pass_.pitch + lane_x()) =
          at(buffer, row);
    }
  }

  __device__ __forceinline__ bool has_ghosts() const { return has_ghost_columns() || has_ghost_rows(); }

  /// Every ghost is found from a cell inside the grid, so their order does not matter.
  __device__ __forceinline__ void fill_ghosts(int buffer, const Real* ghosts) const {
    constexpr int layers = 2 * reach;
    Real* cells = reinterpret_cast<Real*>(shared_memory<C>() + buffer);
    const int in_columns = has_ghost_columns() ? pass_.tile_rows * layers : 0;
    const int in_rows = has_ghost_rows() ? width * layers : 0;
    for (int i = warp_ * warp_size + lane_; i < in_columns + in_rows; i += warps * warp_size) {
      const bool in_column = i < in_columns;
      const int x = in_column ? ghost_index(pass_.x, i % layers) : x0_ + (i - in_columns) % width;
      const int y = in_column ? y0_ + i / layers : ghost_index(pass_.y, (i - in_columns) / width);
      const bool wanted = in_column ? within(pass_.y, y, 0) : within(pass_.x, x, reach);
      if (wanted && holds(x, y)) fill_ghost(cells, x, y, ghosts);
    }
  }

 private:
  /// ghost = sign · (a cell inside) + offset
  struct Image {
    Real sign = 1;
    Real offset = 0;
  };

  static __device__ __forceinline__ int lesser(int a, int b) { return a < b ? a : b; }
  static __device__ __forceinline__ int greater(int a, int b) { return a > b ? a : b; }

  static __device__ __forceinline__ int ghost_index(const PassAxis& axis, int layer) {
    return layer - reach + (layer < reach ? 0 : axis.cells);
  }

  __device__ __forceinline__ int lane_x() const { return x0_ + lane_ * C::count; }

  __device__ __forceinline__ int owned_rows_end() const {
    return lesser(pass_.y.halo + pass_.y.owned, pass_.y.cells - y0_);
  }

  __device__ __forceinline__ Real centre(const PassAxis& axis, int index) const {
    return static_cast<Real>(axis.low + (axis.wrap(index) + 0.5) * pass_.spacing);
  }

  /// Whether cells past the axis's ends are ghosts. Otherwise they are loaded and advanced like any others.
  __device__ __forceinline__ bool bounded(const PassAxis& axis) const {
    return !axis.periodic || pass_.resident;
  }

  __device__ __forceinline__ bool within(const PassAxis& axis, int index, int margin) const {
    return !bounded(axis) || (index >= -margin && index < axis.cells + margin);
  }

  __device__ __forceinline__ bool has_ghost_columns() const {
    return !within(pass_.x, x0_, 0) || !within(pass_.x, x0_ + width - 1, 0);
  }

  __device__ __forceinline__ bool has_ghost_rows() const {
    return !within(pass_.y, y0_, 0) || !within(pass_.y, y0_ + pass_.tile_rows - 1, 0);
  }

  __device__ __forceinline__ bool holds(int x, int y) const {
    return x >= x0_ && x < x0_ + width && y >= y0_ && y < y0_ + pass_.tile_rows;
  }

  /// Brings `index` inside its axis. On a grid narrower than the reach that takes several reflections.
  __device__ __forceinline__ void trace(const PassAxis& axis, int low_side, int& index, int position,
                                        const Real* ghosts, Image& image) const {
    if (pass_.resident) index = axis.wrap(index);
    while (!axis.periodic && !axis.contains(index)) {
      const int side = index < 0 ? low_side : low_side + 1;
      const int layer = index < 0 ? -1 - index : index - axis.cells;
      image.offset += image.sign * ghosts[pass_.ghost_layout.offset_index(side, layer, position)];
      image.sign *= ghosts[side];
      index = index < 0 ? layer : axis.cells - 1 - layer;
    }
  }

  __device__ __forceinline__ void fill_ghost(Real* cells, int x, int y, const Real* ghosts) const {
    Real& ghost = cells[(y - y0_) * width + x - x0_];
    Image image;
    trace(pass_.y, 2, y, pass_.x.wrap(x), ghosts, image);
    trace(pass_.x, 0, x, pass_.y.wrap(y), ghosts, image);
    // The image is within `reach` of the wall, so the tile's halo holds it.
    ghost = image.sign * cells[(y - y0_) * width + x - x0_] + image.offset;
  }

  const Pass& pass_;
  int lane_;
  int warp_;
  int x0_;
  int y0_;
};

}  // namespace equipde::cuda
