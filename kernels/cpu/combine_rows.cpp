// Chooses the compiled kernel for a `Combine`.
#include <algorithm>

#include "kernels/cpu/row_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/marching_inl.hpp"
#include "kernels/cpu/small_laplacian_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {
namespace {

template <class T, int Radius, bool OddX, bool OddY>
CombineKernel<T> select_outline(const Stencil& stencil) {
  if constexpr (Radius <= 4 && !(OddX && OddY)) {
    if (stencil.is_cross()) return combine_stencil<T, Shape{Radius, 1, OddX, OddY}>;
  }
  if constexpr (Radius == 2 && !OddX && !OddY) {
    if (stencil.weight(2, 2) == 0) return combine_stencil<T, Shape{2, 3, false, false}>;
  }
  return combine_stencil<T, Shape{Radius, 2 * Radius, OddX, OddY}>;
}

template <class T, int Radius = Stencil::max_radius>
CombineKernel<T> select_marching(const Stencil& stencil) {
  if constexpr (Radius > 1) {
    if (stencil.radius() < Radius) return select_marching<T, Radius - 1>(stencil);
  }
  const bool odd_y = stencil.parity_y() == Parity::odd;
  if (stencil.parity_x() == Parity::odd) {
    return odd_y ? select_outline<T, Radius, true, true>(stencil)
                 : select_outline<T, Radius, true, false>(stencil);
  }
  return odd_y ? select_outline<T, Radius, false, true>(stencil)
               : select_outline<T, Radius, false, false>(stencil);
}

/// The kernels that are cheap enough for their terms to matter.
template <class T, Terms Added>
CombineKernel<T> select_light(const Combine& combine, const Stencil* stencil) {
  if (stencil == nullptr) return combine_terms<T, Added>;
  if (!stencil->is_cross()) return combine_small_laplacian<T, true, false, Added>;
  return combine.base == combine.derivative->source ? combine_small_laplacian<T, false, true, Added>
                                                    : combine_small_laplacian<T, false, false, Added>;
}

template <class T>
CombineKernel<T> select(const Combine* combine, const Stencil* stencil) {
  if (combine == nullptr) return prefilter<T>;
  if (stencil != nullptr && !is_small_laplacian(*stencil)) return select_marching<T>(*stencil);
  const std::size_t count = combine->terms.size();
  if (count == 0) return select_light<T, Terms{}>(*combine, stencil);
  if (std::ranges::any_of(combine->terms, &Combine::Term::from_base))
    return select_light<T, any_terms>(*combine, stencil);
  if (count == 1) return select_light<T, Terms{1}>(*combine, stencil);
  return count == 2 ? select_light<T, Terms{2}>(*combine, stencil)
                    : select_light<T, Terms{3}>(*combine, stencil);
}

CombineKernel<float> select_f32(const Combine* combine, const Stencil* stencil) {
  return select<float>(combine, stencil);
}
CombineKernel<double> select_f64(const Combine* combine, const Stencil* stencil) {
  return select<double>(combine, stencil);
}

}  // namespace
}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(select_f32);
HWY_EXPORT(select_f64);

template <>
CombineKernel<float> combine_kernel<float>(const Combine* combine, const Stencil* stencil) {
  return HWY_DYNAMIC_DISPATCH(select_f32)(combine, stencil);
}

template <>
CombineKernel<double> combine_kernel<double>(const Combine* combine, const Stencil* stencil) {
  return HWY_DYNAMIC_DISPATCH(select_f64)(combine, stencil);
}

}  // namespace equipde::cpu
#endif
