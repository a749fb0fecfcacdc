// Laplacians of radius 1. They are too cheap to repay a carry, so they run along a few rows at once.
// Highway includes this file once per target.
#if defined(EQUIPDE_SMALL_LAPLACIAN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EQUIPDE_SMALL_LAPLACIAN_INL
#undef EQUIPDE_SMALL_LAPLACIAN_INL
#else
#define EQUIPDE_SMALL_LAPLACIAN_INL
#endif

#include "kernels/cpu/epilogue_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

/// `Height` rows from `first`. The stencil is δx² + δy² + corner · δx² δy², for unit weight.
template <class T, int Height, bool HasCorners, bool BaseIsSource, Terms Added>
HWY_INLINE void small_laplacian_rows(const CombineRows<T>& job, const Epilogue<T, Added>& epilogue,
                                     int first) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  const auto corner = hn::Set(d, job.weights->across[1][1]);

  const auto four = hn::Set(d, 4);
  // An Euler step rounds its increment into the field at once, so it can afford the cheaper sum.
  constexpr bool sums_first = BaseIsSource && !HasCorners;

  const T* source[Height + 2];
  T* out[Height];
  typename Epilogue<T, Added>::Row added[Height];
  EQUIPDE_UNROLLED
  for (int k = 0; k < Height + 2; ++k) source[k] = job.source[first + k - 2];
  EQUIPDE_UNROLLED
  for (int k = 0; k < Height; ++k) {
    out[k] = job.out[first + k];
    added[k] = epilogue.row(first + k);
  }

  RowWindow<T> window[Height + 2];
  EQUIPDE_UNROLLED
  for (int k = 0; k < Height + 2; ++k) window[k] = RowWindow<T>(source[k] + (job.begin & -lanes));

  for (std::ptrdiff_t x = job.begin & -lanes, end = job.end; x < end; x += lanes) {
    Vec<T> centre[Height + 2];
    Vec<T> across[Height + 2];
    Vec<T> blended[Height + 2];
    EQUIPDE_UNROLLED
    for (int k = 0; k < Height + 2; ++k) {
      window[k].move_to(source[k] + x);
      centre[k] = window[k].centre();
      const auto left = window[k].at(-1);
      const auto right = window[k].at(1);
      across[k] = sums_first ? hn::Add(left, right) : second_difference(left, centre[k], right);
      blended[k] = HasCorners ? hn::MulAdd(corner, across[k], centre[k]) : centre[k];
      if (k < 2) continue;

      const auto laplacian =
          sums_first
              ? hn::NegMulAdd(four, centre[k - 1], hn::Add(across[k - 1], hn::Add(centre[k - 2], centre[k])))
              : hn::Add(across[k - 1], second_difference(blended[k - 2], blended[k - 1], blended[k]));
      const auto base = BaseIsSource ? centre[k - 1] : hn::Load(d, added[k - 2].base + x);
      hn::Store(epilogue.finish(base, laplacian, added[k - 2], x), d, out[k - 2] + x);
    }
  }
}

template <class T, bool HasCorners, bool BaseIsSource, Terms Added>
void combine_small_laplacian(const CombineRows<T>& job) {
  // Taller blocks share more loads, while the row addresses still fit in registers.
  constexpr int height = HasCorners || (BaseIsSource && Added.count == 0) ? 4 : 2;
  const Epilogue<T, Added> epilogue(job);
  int row = 0;
  for (; row + height <= job.count; row += height)
    small_laplacian_rows<T, height, HasCorners, BaseIsSource>(job, epilogue, row);
  for (; row < job.count; ++row) small_laplacian_rows<T, 1, HasCorners, BaseIsSource>(job, epilogue, row);
}

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
