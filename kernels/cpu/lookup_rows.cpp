// Curves over rows: `CurveTable`'s arithmetic, on vectors of doubles in either precision.
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/cpu/row_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/lookup_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, line_cells<double>>;
using Doubles = hn::Vec<Tag>;

template <bool Slope>
HWY_INLINE Doubles look_up(const CurveTable& curve, Doubles x) {
  const Tag d;
  const hn::Rebind<std::int32_t, Tag> narrow;
  const hn::Rebind<std::int64_t, Tag> wide;
  const Doubles first = hn::Set(d, curve.first);
  const Doubles inside = hn::Min(hn::IfThenElse(hn::Gt(x, first), x, first), hn::Set(d, curve.last));
  const Doubles place = hn::Mul(hn::Sub(inside, first), hn::Set(d, curve.buckets_per_unit));
  const auto bucket = hn::DemoteTo(narrow, hn::Min(place, hn::Set(d, curve.last_bucket)));
  auto segment = hn::PromoteTo(wide, hn::GatherIndex(narrow, curve.starts, bucket));
  for (int stride = curve.widest_stride; stride > 0; stride /= 2) {
    const auto next = hn::Min(hn::Add(segment, hn::Set(wide, stride)), hn::Set(wide, curve.count));
    const auto is_passed = hn::Le(hn::GatherIndex(d, curve.knots, next), inside);
    segment = hn::IfThenElse(hn::RebindMask(wide, is_passed), next, segment);
  }

  const Doubles knot = hn::GatherIndex(d, curve.knots, segment);
  const Doubles value = hn::GatherIndex(d, curve.values, segment);
  const Doubles width = hn::Sub(hn::GatherIndex(d, curve.knots + 1, segment), knot);
  const Doubles rise = hn::Sub(hn::GatherIndex(d, curve.values + 1, segment), value);
  const Doubles result = Slope ? hn::IfThenZeroElse(hn::Lt(x, first), hn::Div(rise, width))
                               : hn::Add(value, hn::Mul(hn::Div(hn::Sub(inside, knot), width), rise));
  return hn::IfThenElse(hn::IsNaN(x), x, result);
}

template <class T, bool Slope>
void look_up_row(const CurveTable& table, const T* source, T* out, int begin, int end) {
  const CurveTable curve = table;  // A copy, which the stores cannot alias.
  const hn::Rebind<T, Tag> cells;
  constexpr int lanes = hn::MaxLanes(Tag());
  for (std::ptrdiff_t x = begin & -lanes; x < end; x += lanes) {
    const auto at = hn::Load(cells, source + x);
    if constexpr (std::is_same_v<T, double>) {
      hn::Store(look_up<Slope>(curve, at), cells, out + x);
    } else {
      hn::Store(hn::DemoteTo(cells, look_up<Slope>(curve, hn::PromoteTo(Tag(), at))), cells, out + x);
    }
  }
}

template <class T>
LookupKernel<T> select(bool slope) {
  return slope ? look_up_row<T, true> : look_up_row<T, false>;
}

auto select_lookup(bool slope) { return std::pair(select<float>(slope), select<double>(slope)); }

}  // namespace
}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(select_lookup);

template <class T>
LookupKernel<T> lookup_kernel(bool slope) {
  return std::get<LookupKernel<T>>(HWY_DYNAMIC_DISPATCH(select_lookup)(slope));
}

template LookupKernel<float> lookup_kernel<float>(bool);
template LookupKernel<double> lookup_kernel<double>(bool);

}  // namespace equipde::cpu
#endif
