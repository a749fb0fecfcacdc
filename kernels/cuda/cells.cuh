// The arithmetic of the sweep. A warp spans a tile's row, and each lane keeps a few adjacent cells in
// registers; neighbours along y come from a sliding window and neighbours along x from warp shuffles.
#pragma once

#include "kernels/cuda/pass.hpp"
#include "kernels/pointwise.hpp"

namespace equipde::cuda {

inline constexpr unsigned whole_warp = 0xffffffff;

__device__ __forceinline__ float fused(float a, float b, float c) { return fmaf(a, b, c); }
__device__ __forceinline__ double fused(double a, double b, double c) { return fma(a, b, c); }

/// A lane's share of a row, aligned so that it moves in the widest accesses there are.
template <class T, int n>
struct alignas(n * sizeof(T) < 16 ? n * sizeof(T) : 16) Cells {
  using Real = T;
  static constexpr int count = n;

  T at[n];

  static __device__ __forceinline__ Cells all(T value) {
    Cells cells;
#pragma unroll
    for (int i = 0; i < n; ++i) cells.at[i] = value;
    return cells;
  }

  friend __device__ __forceinline__ Cells operator+(Cells a, Cells b) {
#pragma unroll
    for (int i = 0; i < n; ++i) a.at[i] += b.at[i];
    return a;
  }

  friend __device__ __forceinline__ Cells operator-(Cells a, Cells b) {
#pragma unroll
    for (int i = 0; i < n; ++i) a.at[i] -= b.at[i];
    return a;
  }

  friend __device__ __forceinline__ Cells operator*(T weight, Cells a) {
#pragma unroll
    for (int i = 0; i < n; ++i) a.at[i] *= weight;
    return a;
  }

  /// weight · a + b, rounded once. The compiler fuses nothing else, so bits follow from the source alone.
  friend __device__ __forceinline__ Cells mul_add(T weight, Cells a, Cells b) {
#pragma unroll
    for (int i = 0; i < n; ++i) a.at[i] = fused(weight, a.at[i], b.at[i]);
    return a;
  }
};

template <Op op, class C>
__device__ __forceinline__ C pointwise(C a, C b) {
#pragma unroll
  for (int i = 0; i < C::count; ++i) a.at[i] = apply(op, a.at[i], b.at[i]);
  return a;
}

template <bool slope, class C>
__device__ __forceinline__ C look_up(const CurveTable& curve, C x) {
#pragma unroll
  for (int i = 0; i < C::count; ++i)
    x.at[i] = static_cast<C::Real>(slope ? curve.slope(x.at[i]) : curve.value(x.at[i]));
  return x;
}

/// Rows row - radius to row + radius of a buffer. Each is read from shared memory once.
template <class C, int radius>
class Window {
 public:
  /// `column` is this lane's share of row 0. Call `move_to(first_row)` next.
  __device__ __forceinline__ Window(const C* column, int first_row) : column_(column) {
#pragma unroll
    for (int i = 1; i <= 2 * radius; ++i) rows_[i] = column_[(first_row - 1 - radius + i) * warp_size];
  }

  /// Rows must follow one another.
  __device__ __forceinline__ void move_to(int row) {
#pragma unroll
    for (int i = 0; i < 2 * radius; ++i) rows_[i] = rows_[i + 1];
    rows_[2 * radius] = column_[(row + radius) * warp_size];
  }

  __device__ __forceinline__ C at(int dy) const { return rows_[radius + dy]; }

 private:
  const C* column_;
  C rows_[2 * radius + 1];
};

/// The same rows, read again whenever they are used: for loops with more windows than registers.
template <class C, int radius>
class WindowInMemory {
 public:
  __device__ __forceinline__ WindowInMemory(const C* column, int /*first_row*/) : column_(column) {}
  __device__ __forceinline__ void move_to(int row) { row_ = row; }
  __device__ __forceinline__ C at(int dy) const { return column_[(row_ + dy) * warp_size]; }

 private:
  const C* column_;
  int row_ = 0;
};

/// A row's values from `nearest` to `farthest` columns to either side. They are meaningless past the tile's
/// edge, which only spoils the halo.
template <class C, int nearest, int farthest>
class Neighbours {
 public:
  __device__ __forceinline__ explicit Neighbours(const C& row) {
#pragma unroll
    for (int i = 0; i < C::count; ++i) values_[farthest + i] = row.at[i];
#pragma unroll
    for (int beyond = nearest > C::count ? nearest - C::count : 0; beyond < farthest; ++beyond) {
      const int lanes = 1 + beyond / C::count;
      const int cell = beyond % C::count;
      values_[farthest - 1 - beyond] = __shfl_up_sync(whole_warp, row.at[C::count - 1 - cell], lanes);
      values_[farthest + C::count + beyond] = __shfl_down_sync(whole_warp, row.at[cell], lanes);
    }
  }

  __device__ __forceinline__ C at(int dx) const {
    C cells;
#pragma unroll
    for (int i = 0; i < C::count; ++i) cells.at[i] = values_[farthest + dx + i];
    return cells;
  }

 private:
  C::Real values_[C::count + 2 * farthest];
};

/// X_span of `Stencil::difference_weight` on an even axis, along a `Window` or `Neighbours`.
template <int span, class Line>
__device__ __forceinline__ auto even_difference(const Line& line) {
  return mul_add(-2, line.at(0), line.at(span) + line.at(-span));
}

/// The same on an odd axis.
template <int span, class Line>
__device__ __forceinline__ auto odd_difference(const Line& line) {
  return line.at(span) - line.at(-span);
}

/// The extent of a watched value over the cells that a warp owns.
template <class C>
class Watch {
 public:
  /// Bit i of `owned` says whether cell i counts.
  __device__ __forceinline__ void include(const C& cells, unsigned owned) {
#pragma unroll
    for (int i = 0; i < C::count; ++i) {
      if ((owned >> i & 1) == 0) continue;
      negated_low_ = apply(Op::max, negated_low_, -cells.at[i]);
      high_ = apply(Op::max, high_, cells.at[i]);
    }
  }

  __device__ __forceinline__ void report(OrderedKey* extent) const {
    report_greatest(negated_low_, extent);
    report_greatest(high_, extent + 1);
  }

 private:
  using Real = C::Real;

  static __device__ __forceinline__ void report_greatest(Real value, OrderedKey* greatest) {
#pragma unroll
    for (int bit = 1; bit < warp_size; bit *= 2) {
      value = apply(Op::max, value, __shfl_xor_sync(whole_warp, value, bit));
    }
    if (threadIdx.x == 0) atomicMax(greatest, key_of(value));
  }

  static constexpr OrderedKey minus_infinity = 0x000f'ffff'ffff'ffff;

  Real negated_low_ = value_of(minus_infinity);
  Real high_ = value_of(minus_infinity);
};

}  // namespace equipde::cuda
