// Pointwise operations and extents over rows.
#include <array>
#include <limits>
#include <utility>

#include "kernels/cpu/row_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pointwise_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, line_cells<T>>;

/// The compiler vectorizes the arithmetic operations from their one scalar definition.
template <class T, class Value>
HWY_INLINE void fill_row(T* out, int begin, int end, Value value) {
  constexpr int lanes = hn::MaxLanes(Tag<T>());
#pragma GCC unroll 2
  for (std::ptrdiff_t x = begin & -lanes; x < end; x += lanes) {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) out[x + lane] = value(x + lane);
  }
}

template <class T, Op Operation>
void apply_row(const T* a, const T* b, T* out, int begin, int end) {
  fill_row(out, begin, end, [=](std::ptrdiff_t x) HWY_ATTR { return apply(Operation, a[x], b[x]); });
}

/// Highway's approximations hold to a few ulp on a limited domain; cells outside it take the scalar
/// definition.
template <class T, Op Operation>
void approximate_row(const T* a, const T* /*b*/, T* out, int begin, int end) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  constexpr T high =
      Operation == Op::log ? T(1e37) : (Operation == Op::sin || Operation == Op::cos ? 30000 : 40);
  constexpr T low = Operation == Op::log ? T(1e-37) : -high;
  for (std::ptrdiff_t x = begin & -lanes; x < end; x += lanes) {
    const auto value = hn::Load(d, a + x);
    const auto inside = hn::And(hn::Ge(value, hn::Set(d, low)), hn::Le(value, hn::Set(d, high)));
    auto result = hn::IfThenElse(inside, value, hn::Set(d, 1));
    if constexpr (Operation == Op::sin) result = hn::Sin(d, result);
    if constexpr (Operation == Op::cos) result = hn::Cos(d, result);
    if constexpr (Operation == Op::exp) result = hn::Exp(d, result);
    if constexpr (Operation == Op::log) result = hn::Log(d, result);
    if constexpr (Operation == Op::tanh) result = hn::Tanh(d, result);
    hn::Store(result, d, out + x);
    if (hn::AllTrue(d, inside)) continue;
    for (auto cell = x; cell < x + lanes; ++cell) {
      if (!(a[cell] >= low && a[cell] <= high)) out[cell] = apply(Operation, a[cell], a[cell]);
    }
  }
}

template <class T, Op Operation>
constexpr PointwiseKernel<T> kernel_for() {
  if constexpr (traits_of(Operation).has_vector_form) {
    return approximate_row<T, Operation>;
  } else {
    return apply_row<T, Operation>;
  }
}

template <class T, int... Ops>
PointwiseKernel<T> select(Op op, std::integer_sequence<int, Ops...> /*all*/) {
  static constexpr std::array kernels{kernel_for<T, static_cast<Op>(Ops)>()...};
  return kernels[static_cast<int>(op)];
}

template <class T>
Extent extent_of_rows(Rows<T> rows, int count, int end) {
  const Tag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  auto low = hn::Set(d, std::numeric_limits<T>::infinity());
  auto high = hn::Neg(low);
  auto is_nan = hn::IsNaN(low);
  Extent tails;
  for (int row = 0; row < count; ++row) {
    int x = 0;
    for (; x + lanes <= end; x += lanes) {
      const auto value = hn::Load(d, rows[row] + x);
      low = hn::Min(low, value);
      high = hn::Max(high, value);
      is_nan = hn::Or(is_nan, hn::IsNaN(value));
    }
    for (; x < end; ++x) tails.include({rows[row][x], rows[row][x]});
  }
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (!hn::AllFalse(d, is_nan)) return {nan, nan};
  tails.include({hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))});
  return tails;
}

using AllOps = std::make_integer_sequence<int, op_count>;

// Highway dispatches plain functions only, so each of these answers for both precisions.
auto select_pointwise(Op op) { return std::pair(select<float>(op, AllOps()), select<double>(op, AllOps())); }

int select_vector_bytes() {
  return HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2 ? hn::MaxLanes(Tag<float>()) * sizeof(float) : 0;
}

auto select_extent() {
  return std::pair<ExtentKernel<float>, ExtentKernel<double>>(extent_of_rows<float>, extent_of_rows<double>);
}

}  // namespace
}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(select_pointwise);
HWY_EXPORT(select_vector_bytes);
HWY_EXPORT(select_extent);

template <class T>
PointwiseKernel<T> pointwise_kernel(Op op) {
  return std::get<PointwiseKernel<T>>(HWY_DYNAMIC_DISPATCH(select_pointwise)(op));
}

int assembled_vector_bytes() { return HWY_DYNAMIC_DISPATCH(select_vector_bytes)(); }

template <class T>
ExtentKernel<T> extent_kernel() {
  return std::get<ExtentKernel<T>>(HWY_DYNAMIC_DISPATCH(select_extent)());
}

template PointwiseKernel<float> pointwise_kernel<float>(Op);
template PointwiseKernel<double> pointwise_kernel<double>(Op);
template ExtentKernel<float> extent_kernel<float>();
template ExtentKernel<double> extent_kernel<double>();

}  // namespace equipde::cpu
#endif
