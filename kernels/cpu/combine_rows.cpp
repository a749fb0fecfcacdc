// The stencil kernel. It walks up one vector-wide column at a time and keeps the unfinished output rows in
// registers, so a source row is loaded once and mirrored weights share their products.
#include <cstdlib>

#include "kernels/cpu/row_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define EQUIPDE_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, line_cells<T>>;
template <class T>
using Vec = hn::Vec<Tag<T>>;

/// The part of a `Combine` that needs no neighbours.
template <class T>
class Epilogue {
 public:
  explicit Epilogue(const CombineRows<T>& job) : base_(job.base) {
    for (int k = 0; k < Combine::max_terms; ++k) {
      rows_[k] = job.terms[k].rows;
      weight_[k] = hn::Set(Tag<T>(), job.terms[k].weight);
      from_base_[k] = hn::Set(Tag<T>(), job.terms[k].from_base);
    }
  }

  HWY_INLINE Vec<T> base(std::ptrdiff_t row, std::ptrdiff_t x) const {
    return hn::Load(Tag<T>(), base_[row] + x);
  }

  HWY_INLINE Vec<T> add_terms(Vec<T> sum, std::ptrdiff_t row, std::ptrdiff_t x) const {
    const auto start = base(row, x);
    EQUIPDE_UNROLLED
    for (int k = 0; k < Combine::max_terms; ++k) {
      const auto value = hn::NegMulAdd(from_base_[k], start, hn::Load(Tag<T>(), rows_[k][row] + x));
      sum = hn::MulAdd(weight_[k], value, sum);
    }
    return hn::Add(start, sum);
  }

 private:
  Rows<T> base_;
  Rows<T> rows_[Combine::max_terms];
  Vec<T> weight_[Combine::max_terms];
  Vec<T> from_base_[Combine::max_terms];
};

template <class T>
void combine_terms(const CombineRows<T>& job) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  const Epilogue<T> epilogue(job);
  for (int row = 0; row < job.count; ++row) {
    T* out = job.out[row];
    for (int x = job.begin & -lanes, end = job.end; x < end; x += lanes) {
      hn::Store(epilogue.add_terms(hn::Zero(d), row, x), d, out + x);
    }
  }
}

/// A stencil's outline: off the axes, its weights vanish where |dx| + |dy| > diagonal.
struct Shape {
  int radius;
  int diagonal;
  bool odd_x;
  bool odd_y;

  /// The farthest nonzero dx on row dy.
  [[nodiscard]] HWY_INLINE constexpr int span(int dy) const {
    return dy == 0 ? radius : HWY_MAX(0, HWY_MIN(radius, diagonal - dy));
  }
};

template <class T, Shape S>
class Column {
 public:
  static constexpr int radius = S.radius;
  using Unfinished = Vec<T>[2 * radius];

  explicit Column(const StencilWeights<T>& weights) {
    for (int k = 0; k <= radius; ++k) {
      down_[k] = hn::Set(Tag<T>(), weights.down[k]);
      for (int j = 1; j <= S.span(k); ++j) across_[k][j] = hn::Set(Tag<T>(), weights.across[k][j]);
    }
  }

  /// Adds a source row to the unfinished rows, and returns the one that it finishes.
  HWY_INLINE Vec<T> feed(const T* source, const T* below, Unfinished& unfinished) const {
    const Tag<T> d;
    const auto centre = hn::Load(d, source);
    const auto twice = hn::Add(centre, centre);
    Vec<T> difference[radius + 1];
    difference[0] = hn::Sub(centre, hn::Load(d, below));
    EQUIPDE_UNROLLED
    for (int j = 1; j <= radius; ++j) {
      const auto right = hn::LoadU(d, source + j);
      const auto left = hn::LoadU(d, source - j);
      difference[j] = S.odd_x ? hn::Sub(right, left) : hn::Sub(hn::Add(right, left), twice);
    }

    Vec<T> rows[2 * radius + 1];  // rows[radius - k] is the output that sees this source row at offset k
    EQUIPDE_UNROLLED
    for (int n = 0; n < 2 * radius; ++n) rows[n] = unfinished[n];
    rows[2 * radius] = hn::Zero(d);
    EQUIPDE_UNROLLED
    for (int k = radius; k >= 1; --k) {
      if (!S.odd_x) {
        auto& mirrored = rows[radius + k - 1];
        rows[radius - k] = hn::MulAdd(down_[k], difference[0], rows[radius - k]);
        mirrored = S.odd_y ? hn::MulAdd(down_[k], difference[0], mirrored)
                           : hn::NegMulAdd(down_[k], difference[0], mirrored);
      }
      if (S.span(k) == 0) continue;
      auto sum = hn::Mul(across_[k][1], difference[1]);
      EQUIPDE_UNROLLED
      for (int j = 2; j <= radius; ++j) {
        if (j <= S.span(k)) sum = hn::MulAdd(across_[k][j], difference[j], sum);
      }
      rows[radius - k] = hn::Add(rows[radius - k], sum);
      if (S.odd_y) {
        rows[radius + k] = hn::Sub(rows[radius + k], sum);
      } else {
        rows[radius + k] = k == radius ? sum : hn::Add(rows[radius + k], sum);
      }
    }
    EQUIPDE_UNROLLED
    for (int j = 1; j <= radius; ++j) {
      if (!S.odd_y) rows[radius] = hn::MulAdd(across_[0][j], difference[j], rows[radius]);
    }
    EQUIPDE_UNROLLED
    for (int n = 0; n < 2 * radius; ++n) unfinished[n] = rows[n + 1];
    return rows[0];
  }

 private:
  Vec<T> across_[radius + 1][radius + 1];
  Vec<T> down_[radius + 1];
};

template <class T, Shape S>
void combine_stencil(const CombineRows<T>& job) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  // Small stencils leave registers for two columns at once, which share the row addresses.
  constexpr int columns = S.radius == 1 && 2 * lanes <= line_cells<T> ? 2 : 1;
  constexpr int depth = 2 * S.radius;

  const Column<T, S> column(*job.weights);
  const Epilogue<T> epilogue(job);
  const auto weight = hn::Set(d, job.source_weight);
  const Rows<T> sources = job.source;
  const Rows<T> outs = job.out;
  const std::ptrdiff_t count = job.count;
  const bool has_terms = job.has_terms;
  T* carry = job.carry;

  for (std::ptrdiff_t x = job.begin & -(columns * lanes); x < job.end; x += columns * lanes) {
    Vec<T> unfinished[columns][depth];
    EQUIPDE_UNROLLED
    for (int n = 0; n < columns * depth; ++n)
      unfinished[n / depth][n % depth] = hn::Load(d, carry + n * lanes);
    const T* below = sources[-1] + x;
    for (std::ptrdiff_t row = 0; row < count; ++row) {
      const T* source = sources[row] + x;
      Vec<T> result[columns];
      EQUIPDE_UNROLLED
      for (int c = 0; c < columns; ++c) {
        const auto sum = column.feed(source + c * lanes, below + c * lanes, unfinished[c]);
        result[c] = has_terms ? epilogue.add_terms(hn::Mul(weight, sum), row, x + c * lanes)
                              : hn::MulAdd(weight, sum, epilogue.base(row, x + c * lanes));
      }
      T* out = outs[row] + x;
      EQUIPDE_UNROLLED
      for (int c = 0; c < columns; ++c) hn::Store(result[c], d, out + c * lanes);
      below = source;
    }
    EQUIPDE_UNROLLED
    for (int n = 0; n < columns * depth; ++n)
      hn::Store(unfinished[n / depth][n % depth], d, carry + n * lanes);
    carry += columns * depth * lanes;
  }
}

/// The cheapest compiled outline that holds the stencil: a cross, an octagon or the full box.
template <class T, int Radius, bool OddX, bool OddY>
CombineKernel<T> select_outline(const Stencil& stencil) {
  if constexpr (Radius <= 4 && !(OddX && OddY)) {
    if (stencil.is_cross()) return combine_stencil<T, Shape{Radius, 1, OddX, OddY}>;
  }
  if constexpr (!OddX && !OddY) {
    bool is_octagon = true;
    for (int dy = 2; dy <= Radius; ++dy) {
      for (int dx = Radius + 2 - dy; dx <= Radius; ++dx)
        is_octagon = is_octagon && stencil.weight(dx, dy) == 0;
    }
    if (is_octagon) return combine_stencil<T, Shape{Radius, Radius + 1, OddX, OddY}>;
  }
  return combine_stencil<T, Shape{Radius, 2 * Radius, OddX, OddY}>;
}

template <class T, int Radius = Stencil::max_radius>
CombineKernel<T> select(const Stencil* stencil) {
  if constexpr (Radius == 0) {
    return combine_terms<T>;
  } else {
    if (stencil == nullptr || stencil->radius() < Radius) return select<T, Radius - 1>(stencil);
    const bool odd_y = stencil->parity_y() == Parity::odd;
    if (stencil->parity_x() == Parity::odd) {
      return odd_y ? select_outline<T, Radius, true, true>(*stencil)
                   : select_outline<T, Radius, true, false>(*stencil);
    }
    return odd_y ? select_outline<T, Radius, false, true>(*stencil)
                 : select_outline<T, Radius, false, false>(*stencil);
  }
}

CombineKernel<float> select_f32(const Stencil* stencil) { return select<float>(stencil); }
CombineKernel<double> select_f64(const Stencil* stencil) { return select<double>(stencil); }

}  // namespace
}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(select_f32);
HWY_EXPORT(select_f64);

template <>
CombineKernel<float> combine_kernel<float>(const Stencil* stencil) {
  return HWY_DYNAMIC_DISPATCH(select_f32)(stencil);
}

template <>
CombineKernel<double> combine_kernel<double>(const Stencil* stencil) {
  return HWY_DYNAMIC_DISPATCH(select_f64)(stencil);
}

}  // namespace equipde::cpu
#endif
