// Stencils that walk up one vector-wide column at a time and keep the unfinished output rows in registers, so
// that a source row is loaded once and mirrored weights share their products. Highway includes this file once
// per target.
#if defined(EQUIPDE_MARCHING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EQUIPDE_MARCHING_INL
#undef EQUIPDE_MARCHING_INL
#else
#define EQUIPDE_MARCHING_INL
#endif

#include "kernels/cpu/epilogue_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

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

/// Evaluates `StencilWeights`.
template <class T, Shape S>
class DifferenceColumn {
 public:
  static constexpr int radius = S.radius;
  using Unfinished = Vec<T>[2 * radius];

  explicit DifferenceColumn(const StencilWeights<T>& weights) {
    for (int k = 0; k <= radius; ++k) {
      down_[k] = hn::Set(Tag<T>(), weights.down[k]);
      for (int j = 1; j <= S.span(k); ++j) across_[k][j] = hn::Set(Tag<T>(), weights.across[k][j]);
    }
  }

  /// Adds a source row to the unfinished rows, and returns the one that it finishes.
  HWY_INLINE Vec<T> feed(const T* source, const T* below, Unfinished& unfinished) const {
    const Tag<T> d;
    RowWindow<T> window(source);
    window.move_to(source);
    const auto centre = window.centre();

    Vec<T> difference[radius + 1];
    difference[0] = hn::Sub(centre, hn::Load(d, below));
    EQUIPDE_UNROLLED
    for (int j = 1; j <= radius; ++j) {
      const auto right = window.at(j);
      const auto left = window.at(-j);
      difference[j] = S.odd_x ? hn::Sub(right, left) : second_difference(left, centre, right);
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

/// Evaluates a `Prefilter`, whose weights are `across`.
template <class T>
class PrefilterColumn {
 public:
  static constexpr int radius = Prefilter::radius;
  using Unfinished = Vec<T>[2 * radius];

  explicit PrefilterColumn(const StencilWeights<T>& weights) {
    for (int k = 0; k <= radius; ++k) {
      for (int j = 0; j <= k; ++j) weight_[k][j] = hn::Set(Tag<T>(), weights.across[k][j]);
    }
  }

  HWY_INLINE Vec<T> feed(const T* source, const T* /*below*/, Unfinished& unfinished) const {
    Vec<T> pair[radius + 1];
    RowWindow<T> window(source);
    window.move_to(source);
    pair[0] = window.centre();
    EQUIPDE_UNROLLED
    for (int j = 1; j <= radius; ++j) pair[j] = hn::Add(window.at(-j), window.at(j));

    Vec<T> rows[2 * radius + 1];
    EQUIPDE_UNROLLED
    for (int k = radius; k >= 0; --k) {
      auto sum =
          k == 0 ? hn::MulAdd(weight_[0][0], pair[0], unfinished[radius]) : hn::Mul(weight_[k][0], pair[0]);
      EQUIPDE_UNROLLED
      for (int j = 1; j <= radius; ++j) {
        if (j + k <= Prefilter::diagonal)
          sum = hn::MulAdd(weight_[HWY_MAX(k, j)][HWY_MIN(k, j)], pair[j], sum);
      }
      rows[radius + k] = k == radius || k == 0 ? sum : hn::Add(unfinished[radius + k], sum);
      if (k > 0) rows[radius - k] = hn::Add(unfinished[radius - k], sum);
    }
    EQUIPDE_UNROLLED
    for (int n = 0; n < 2 * radius; ++n) unfinished[n] = rows[n + 1];
    return rows[0];
  }

 private:
  Vec<T> weight_[radius + 1][radius + 1];
};

/// Stores finish(the column's sum, row, x) for every cell.
template <class Column, class T, class Finish>
HWY_INLINE void march(const CombineRows<T>& job, const Finish& finish) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr int depth = 2 * Column::radius;
  const Column column(*job.weights);
  const Rows<T> sources = job.source;
  const Rows<T> outs = job.out;
  const std::ptrdiff_t count = job.count;
  T* carry = job.carry;

  for (std::ptrdiff_t x = job.begin & -lanes, end = job.end; x < end; x += lanes, carry += depth * lanes) {
    typename Column::Unfinished unfinished;
    EQUIPDE_UNROLLED
    for (int n = 0; n < depth; ++n) unfinished[n] = hn::Load(d, carry + n * lanes);
    const T* below = sources[-1] + x;
    for (std::ptrdiff_t row = 0; row < count; ++row) {
      const T* source = sources[row] + x;
      hn::Store(finish(column.feed(source, below, unfinished), row, x), d, outs[row] + x);
      below = source;
    }
    EQUIPDE_UNROLLED
    for (int n = 0; n < depth; ++n) hn::Store(unfinished[n], d, carry + n * lanes);
  }
}

template <class T, Shape S>
void combine_stencil(const CombineRows<T>& job) {
  const Epilogue<T, Terms{}> plain(job);
  const Epilogue<T, any_terms> with_terms(job);
  march<DifferenceColumn<T, S>>(job, [&, has_terms = job.has_terms](Vec<T> sum, std::ptrdiff_t row,
                                                                    std::ptrdiff_t x) HWY_ATTR {
    const auto base = hn::Load(Tag<T>(), plain.row(row).base + x);
    return has_terms ? with_terms.finish(base, sum, with_terms.row(row), x) : plain.finish(base, sum, {}, x);
  });
}

template <class T>
void prefilter(const CombineRows<T>& job) {
  march<PrefilterColumn<T>>(
      job, [](Vec<T> sum, std::ptrdiff_t /*row*/, std::ptrdiff_t /*x*/) HWY_ATTR { return sum; });
}

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
