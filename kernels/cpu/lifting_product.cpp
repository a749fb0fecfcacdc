#include "kernels/cpu/lifting_product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/lifting_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Keeps four rows by two vectors of the result in registers.
template <class T>
void multiply_blocks(const PaddedMatrix<T>& left, const PaddedMatrix<T>& right, int depth,
                     PaddedMatrix<T>& result) {
  static_assert(PaddedMatrix<T>::row_block == 4);
  const hn::CappedTag<T, PaddedMatrix<T>::column_block / 2> tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  for (int column = 0; column < result.stride(); column += 2 * lanes) {
    for (int row = 0; row < result.padded_rows(); row += 4) {
      auto low0 = hn::Zero(tag), low1 = low0, low2 = low0, low3 = low0;
      auto high0 = low0, high1 = low0, high2 = low0, high3 = low0;
      for (int k = 0; k < depth; ++k) {
        const auto low = hn::LoadU(tag, right.row(k) + column);
        const auto high = hn::LoadU(tag, right.row(k) + column + lanes);
        const auto accumulate = [&](int offset, auto& low_sum, auto& high_sum) HWY_ATTR {
          const auto factor = hn::Set(tag, left.row(row + offset)[k]);
          low_sum = hn::MulAdd(factor, low, low_sum);
          high_sum = hn::MulAdd(factor, high, high_sum);
        };
        accumulate(0, low0, high0);
        accumulate(1, low1, high1);
        accumulate(2, low2, high2);
        accumulate(3, low3, high3);
      }
      const auto store = [&](int offset, const auto& low_sum, const auto& high_sum) HWY_ATTR {
        hn::StoreU(low_sum, tag, result.row(row + offset) + column);
        hn::StoreU(high_sum, tag, result.row(row + offset) + column + lanes);
      };
      store(0, low0, high0);
      store(1, low1, high1);
      store(2, low2, high2);
      store(3, low3, high3);
    }
  }
}

void multiply_f32(const PaddedMatrix<float>& left, const PaddedMatrix<float>& right, int depth,
                  PaddedMatrix<float>& result) {
  multiply_blocks(left, right, depth, result);
}

void multiply_f64(const PaddedMatrix<double>& left, const PaddedMatrix<double>& right, int depth,
                  PaddedMatrix<double>& result) {
  multiply_blocks(left, right, depth, result);
}

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(multiply_f32);
HWY_EXPORT(multiply_f64);

void multiply(const PaddedMatrix<float>& left, const PaddedMatrix<float>& right, int depth,
              PaddedMatrix<float>& result) {
  HWY_DYNAMIC_DISPATCH(multiply_f32)(left, right, depth, result);
}

void multiply(const PaddedMatrix<double>& left, const PaddedMatrix<double>& right, int depth,
              PaddedMatrix<double>& result) {
  HWY_DYNAMIC_DISPATCH(multiply_f64)(left, right, depth, result);
}

}  // namespace equipde::cpu
#endif
