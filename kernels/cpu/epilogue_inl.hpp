// The part of a `Combine` that needs no neighbours.
// Highway includes this file once per target.
#if defined(EQUIPDE_EPILOGUE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EQUIPDE_EPILOGUE_INL
#undef EQUIPDE_EPILOGUE_INL
#else
#define EQUIPDE_EPILOGUE_INL
#endif

#include <hwy/highway.h>

#include "kernels/cpu/row_kernels.hpp"

#define EQUIPDE_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, line_cells<T>>;
template <class T>
using Vec = hn::Vec<Tag<T>>;

/// Whether a vector fills a cache line, so that any unaligned load would cost two. Shuffles are cheaper then.
inline constexpr bool shuffles_rows = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

/// A vector of a row, with the cells on either side of it.
template <class T>
class RowWindow {
 public:
  RowWindow() = default;

  /// Holds the vector before `cells`, ready to be moved there.
  HWY_INLINE explicit RowWindow(const T* cells)
      : centre_(hn::Load(Tag<T>(), cells - lanes)), after_(hn::Load(Tag<T>(), cells)) {}

  /// To the next vector.
  HWY_INLINE void move_to(const T* cells) {
    cells_ = cells;
    before_ = centre_;
    centre_ = shuffles_rows ? after_ : hn::Load(Tag<T>(), cells);
    after_ = hn::Load(Tag<T>(), cells + lanes);
  }

  [[nodiscard]] HWY_INLINE Vec<T> centre() const { return centre_; }

  /// The cells `shift` to the right, which is at most `Stencil::max_radius` and known when this is inlined.
  [[nodiscard]] HWY_INLINE Vec<T> at(int shift) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return shift < 0 ? joined(before_, centre_, lanes + shift) : joined(centre_, after_, shift);
#else
    return hn::LoadU(Tag<T>(), cells_ + shift);
#endif
  }

 private:
  static constexpr int lanes = hn::MaxLanes(Tag<T>());

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  /// The lanes from `first` on. The instruction needs a constant.
  template <int Candidate = 1>
  static HWY_INLINE Vec<T> joined(Vec<T> low, Vec<T> high, int first) {
    if constexpr (Candidate < lanes - 1) {
      if (first != Candidate) return joined<Candidate + 1>(low, high, first);
    }
    const hn::Repartition<std::uint32_t, Tag<T>> words;
    return hn::BitCast(Tag<T>(), hn::Vec<decltype(words)>{_mm512_alignr_epi32(
                                     hn::BitCast(words, high).raw, hn::BitCast(words, low).raw,
                                     Candidate * sizeof(T) / sizeof(std::uint32_t))});
  }
#endif

  const T* cells_;
  Vec<T> before_;
  Vec<T> centre_;
  Vec<T> after_;
};

/// Exact on nearly uniform fields. Rounding before + after instead would be biased there, and long steps
/// would magnify the bias into a drift of the total.
template <class V>
HWY_INLINE V second_difference(V before, V centre, V after) {
  return hn::Sub(hn::Sub(after, centre), hn::Sub(centre, before));
}

/// What a kernel is compiled to add to its stencil.
struct Terms {
  int count = 0;
  bool from_base = false;  ///< Whether any term may be measured from the base.
};

inline constexpr Terms any_terms{Combine::max_terms, true};

template <class T, Terms Added>
class Epilogue {
 public:
  /// The rows that one output row reads.
  struct Row {
    const T* base;
    const T* terms[Combine::max_terms];
  };

  explicit Epilogue(const CombineRows<T>& job)
      : base_(job.base), source_weight_(hn::Set(Tag<T>(), job.source_weight)) {
    for (int k = 0; k < Added.count; ++k) {
      rows_[k] = job.terms[k].rows;
      weight_[k] = hn::Set(Tag<T>(), job.terms[k].weight);
      from_base_[k] = hn::Set(Tag<T>(), job.terms[k].from_base);
    }
  }

  [[nodiscard]] HWY_INLINE Row row(std::ptrdiff_t index) const {
    Row row{base_[index]};
    EQUIPDE_UNROLLED
    for (int k = 0; k < Added.count; ++k) row.terms[k] = rows_[k][index];
    return row;
  }

  /// base + (weight · stencil + Σ terms)
  [[nodiscard]] HWY_INLINE Vec<T> finish(Vec<T> base, Vec<T> stencil, const Row& row,
                                         std::ptrdiff_t x) const {
    if constexpr (Added.count == 0) return hn::MulAdd(source_weight_, stencil, base);
    return hn::Add(base, plus_terms(hn::Mul(source_weight_, stencil), base, row, x));
  }

  [[nodiscard]] HWY_INLINE Vec<T> plus_terms(Vec<T> sum, Vec<T> base, const Row& row,
                                             std::ptrdiff_t x) const {
    EQUIPDE_UNROLLED
    for (int k = 0; k < Added.count; ++k) {
      auto value = hn::Load(Tag<T>(), row.terms[k] + x);
      if constexpr (Added.from_base) value = hn::NegMulAdd(from_base_[k], base, value);
      sum = hn::MulAdd(weight_[k], value, sum);
    }
    return sum;
  }

 private:
  Rows<T> base_;
  Rows<T> rows_[Combine::max_terms];
  Vec<T> source_weight_;
  Vec<T> weight_[Combine::max_terms];
  Vec<T> from_base_[Combine::max_terms];
};

template <class T, Terms Added>
void combine_terms(const CombineRows<T>& job) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  const Epilogue<T, Added> epilogue(job);
  for (int index = 0; index < job.count; ++index) {
    const auto row = epilogue.row(index);
    T* out = job.out[index];
    for (std::ptrdiff_t x = job.begin & -lanes, end = job.end; x < end; x += lanes) {
      const auto base = hn::Load(d, row.base + x);
      hn::Store(hn::Add(base, epilogue.plus_terms(hn::Zero(d), base, row, x)), d, out + x);
    }
  }
}

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
