// A block's tile of the grid: its place, its traffic with global memory, and its ghost cells.
#pragma once

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/pass.hpp"
#include "kernels/cuda/shared_memory.cuh"
#include "kernels/random.hpp"

namespace equipde::cuda {

/// Rows `first` to `end` - 1 of a tile.
struct Band {
  int first;
  int end;
};

/// What a wall's response is a function of: the cell next to the wall, the wall's scalars, and the curves.
template <class Real>
struct WallCell {
  Real value;
  Real x;
  Real y;
  const Real* scalars;
  const CurveTable* curves;
};

/// A tile is a warp of `C` wide. Its block has several buffers of its size, named by where they start, in
/// shared memory or, if `spilled`, in the workspace.
/// `column` and `row` count within the tile, `x` and `y` within the grid.
template <class C, int warps, int reach, bool spilled>
class Tile {
 public:
  using Real = C::Real;
  static constexpr int width = warp_size * C::count;

  __device__ __forceinline__ Tile(const Pass& pass, int number, C* memory)
      : pass_(pass),
        memory_(memory),
        lane_(threadIdx.x),
        warp_(__shfl_sync(whole_warp, threadIdx.y, 0)),  // Shows the compiler that rows do not diverge.
        x0_(number % pass.x.tiles * pass.x.owned - pass.x.halo),
        y0_(number / pass.x.tiles * pass.y.owned - pass.y.halo) {}

  __device__ __forceinline__ int buffer_start(int number) const {
    return number * pass_.tile_rows * warp_size;
  }

  /// This lane's share of a buffer's row.
  __device__ __forceinline__ C& at(int buffer, int row) const {
    return memory_[buffer + row * warp_size + lane_];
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

  /// Those of them that count towards extents.
  __device__ __forceinline__ unsigned watched_cells(int row) const {
    return y0_ + row >= pass_.watched_begin && y0_ + row < pass_.watched_end ? owned_cells() : 0;
  }

  __device__ __forceinline__ const CurveTable& curve(int number) const { return pass_.curves[number]; }

  __device__ __forceinline__ C x_centres() const {
    C cells;
#pragma unroll
    for (int i = 0; i < C::count; ++i) cells.at[i] = centre(pass_.x, lane_x() + i);
    return cells;
  }

  __device__ __forceinline__ C y_centres(int row) const { return C::all(centre(pass_.y, y0_ + row)); }

  __device__ __forceinline__ C random_fractions(unsigned long long key, int stream, int row) const {
    const auto row_start =
        static_cast<unsigned long long>(pass_.y.whole(pass_.y.fold(y0_ + row))) * pass_.x.cells;
    C cells;
#pragma unroll
    for (int i = 0; i < C::count; ++i) {
      cells.at[i] = random_fraction<Real>(key, stream, row_start + pass_.x.fold(lane_x() + i));
    }
    return cells;
  }

  /// Cells past a wall get their mirror images if `mirrored`, and are otherwise left as they are. Follow with
  /// `finish_copies`.
  __device__ __forceinline__ void load(int buffer, const Real* plane, bool mirrored) const {
    using Chunk = Cells<Real, alignof(C) / sizeof(Real)>;
    const int x = pass_.x.wrap(lane_x());
    const bool whole = x >= 0 && x % C::count == 0 && x + C::count <= pass_.x.cells;
    for (int row = warp_; row < pass_.tile_rows; row += warps) {
      const int y = mirrored ? pass_.y.fold(y0_ + row) : pass_.y.wrap(y0_ + row);
      if (!pass_.y.contains(y)) continue;
      const Real* from = plane + static_cast<long long>(y) * pass_.pitch;
      Real* to = at(buffer, row).at;
      if (whole) {
#pragma unroll
        for (int i = 0; i < C::count; i += Chunk::count) {
          copy(reinterpret_cast<Chunk*>(to + i), reinterpret_cast<const Chunk*>(from + x + i));
        }
      } else {
#pragma unroll 1
        for (int i = 0; i < C::count; ++i) {
          const int cell = mirrored ? pass_.x.fold(x + i) : pass_.x.wrap(x + i);
          if (pass_.x.contains(cell)) copy(to + i, from + cell);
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

  /// Every ghost is found from cells inside the grid, so their order does not matter. Bit s of `responding`
  /// says whether side s may have a response, which is then `respond(s, WallCell)`.
  template <unsigned responding, class Respond>
  __device__ __forceinline__ void fill_ghosts(int buffer, const Real* ghosts, const Respond& respond) const {
    constexpr int layers = 2 * reach;
    Real* cells = reinterpret_cast<Real*>(memory_ + buffer);
    const int in_columns = has_ghost_columns() ? pass_.tile_rows * layers : 0;
    const int in_rows = has_ghost_rows() ? width * layers : 0;
    for (int i = warp_ * warp_size + lane_; i < in_columns + in_rows; i += warps * warp_size) {
      const bool in_column = i < in_columns;
      const int x = in_column ? ghost_index(pass_.x, i % layers) : x0_ + (i - in_columns) % width;
      const int y = in_column ? y0_ + i / layers : ghost_index(pass_.y, (i - in_columns) / width);
      const bool wanted = in_column ? within(pass_.y, y, 0) : within(pass_.x, x, reach);
      if (wanted && holds(x, y)) fill_ghost<responding>(cells, x, y, ghosts, respond);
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

  template <class T>
  static __device__ __forceinline__ void copy(T* to, const T* from) {
    if constexpr (spilled) {
      *to = *from;
    } else {
      start_copy(to, from);
    }
  }

  static __device__ __forceinline__ int ghost_index(const PassAxis& axis, int layer) {
    return layer - reach + (layer < reach ? 0 : axis.cells);
  }

  __device__ __forceinline__ int lane_x() const { return x0_ + lane_ * C::count; }

  __device__ __forceinline__ int owned_rows_end() const {
    return lesser(pass_.y.halo + pass_.y.owned, pass_.y.cells - y0_);
  }

  __device__ __forceinline__ Real centre(const PassAxis& axis, int index) const {
    return static_cast<Real>(axis.low + (axis.whole(index) + 0.5) * pass_.spacing);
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

  /// Brings `index` inside its axis, and sums `offset(side, layer)` over the reflections that it takes:
  /// several on a grid narrower than the reach.
  template <class Offset>
  __device__ __forceinline__ void trace(const PassAxis& axis, int low_side, int& index, const Real* signs,
                                        Image& image, const Offset& offset) const {
    if (pass_.resident) index = axis.wrap(index);
    if (axis.periodic) return;
    index = mirrored_index(index, axis.cells, [&](GhostLayer ghost) {
      const int side = ghost.is_low ? low_side : low_side + 1;
      image.offset += image.sign * offset(side, ghost.layer);
      image.sign *= signs[side];
    });
  }

  /// The ghost's image and the wall cells in line with that are within `reach` of the wall, so the tile holds
  /// them. Each layer evaluates the response again, on a thread of its own, which saves a barrier.
  template <unsigned responding, class Respond>
  __device__ __forceinline__ void fill_ghost(Real* cells, int ghost_x, int ghost_y, const Real* ghosts,
                                             const Respond& respond) const {
    const GhostLayout& layout = pass_.ghost_layout;
    const auto cell = [&](int x, int y) -> Real& { return cells[(y - y0_) * width + x - x0_]; };
    int x = ghost_x;
    int y = ghost_y;
    Image image;
    trace(pass_.y, 2, y, ghosts, image, [&](int side, int layer) {
      return ghosts[layout.offset_index(side, layer, pass_.x.wrap(ghost_x))];
    });
    trace(pass_.x, 0, x, ghosts, image,
          [&](int side, int layer) { return ghosts[layout.offset_index(side, layer, pass_.y.wrap(y))]; });
    Real ghost = image.sign * cell(x, y) + image.offset;

    const auto responses = [&](const PassAxis& axis, int low_side, int index) {
      Image sum;
      trace(axis, low_side, index, ghosts, sum, [&](int side, int layer) {
        const int edge = side == low_side ? 0 : axis.cells - 1;
        const int wall_x = low_side == 0 ? edge : x;
        const int wall_y = low_side == 0 ? y : edge;
        const WallCell<Real> wall{cell(wall_x, wall_y), centre(pass_.x, wall_x), centre(pass_.y, wall_y),
                                  ghosts + layout.scalars_index(side), pass_.curves};
        return static_cast<Real>(2 * layer + 1) * respond(side, wall);
      });
      return sum.offset;
    };
    if constexpr ((responding & 0b0011) != 0) ghost += responses(pass_.x, 0, ghost_x);
    if constexpr ((responding & 0b1100) != 0) ghost += responses(pass_.y, 2, ghost_y);
    cell(ghost_x, ghost_y) = ghost;
  }

  const Pass& pass_;
  C* memory_;
  int lane_;
  int warp_;
  int x0_;
  int y0_;
};

}  // namespace equipde::cuda
