#include "kernels/cpu/small_product.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/small_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace equipde::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool has_32_registers = HWY_MAX_BYTES == 64 || HWY_ARCH_ARM_A64;

template <class T>
struct Product {
  const ProductSize& size;
  const MatrixView<const T>& left;
  const MatrixView<const T>& right;
  const MatrixView<T>& result;

  /// Keeps `product_rows` rows by `vectors` vectors of the result in registers.
  template <int vectors, class Tag>
  HWY_NOINLINE void multiply_strip(Tag tag, int column) const {
    constexpr int lanes = hn::MaxLanes(Tag{});
    for (int row = 0; row < size.rows; row += product_rows) {
      const int rows = std::min(product_rows, size.rows - row);
      hn::Vec<Tag> sums[product_rows][vectors];
      const T* factors[product_rows];
      T* targets[product_rows];
#pragma GCC unroll 4
      for (int i = 0; i < product_rows; ++i) {
        // Rows past the end repeat the last one.
        factors[i] = left.row(row + std::min(i, rows - 1));
        targets[i] = result.row(row + std::min(i, rows - 1)) + column;
#pragma GCC unroll 6
        for (int v = 0; v < vectors; ++v) {
          sums[i][v] = size.add ? hn::LoadU(tag, targets[i] + v * lanes) : hn::Zero(tag);
        }
      }
      for (int k = 0; k < size.depth; ++k) {
        hn::Vec<Tag> values[vectors];
#pragma GCC unroll 6
        for (int v = 0; v < vectors; ++v) values[v] = hn::LoadU(tag, right.row(k) + column + v * lanes);
#pragma GCC unroll 4
        for (int i = 0; i < product_rows; ++i) {
          const auto factor = hn::Set(tag, factors[i][k * left.column_stride]);
#pragma GCC unroll 6
          for (int v = 0; v < vectors; ++v) sums[i][v] = hn::MulAdd(factor, values[v], sums[i][v]);
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < product_rows; ++i) {
#pragma GCC unroll 6
        for (int v = 0; v < vectors; ++v) hn::StoreU(sums[i][v], tag, targets[i] + v * lanes);
      }
    }
  }

  /// Takes the widest strips that fit, and leaves the rest to narrower vectors.
  template <int wanted_lanes>
  void multiply_from(int column) const {
    constexpr hn::CappedTag<T, wanted_lanes> tag;
    constexpr int lanes = hn::MaxLanes(tag);
    if constexpr (wanted_lanes == most_lanes) {
      if constexpr (has_32_registers) {
        for (; column + 6 * lanes <= size.columns; column += 6 * lanes) multiply_strip<6>(tag, column);
      }
      for (; column + 3 * lanes <= size.columns; column += 3 * lanes) multiply_strip<3>(tag, column);
      for (; column + 2 * lanes <= size.columns; column += 2 * lanes) multiply_strip<2>(tag, column);
    }
    for (; column + lanes <= size.columns; column += lanes) multiply_strip<1>(tag, column);
    if constexpr (lanes > 1) {
      if (column == size.columns) return;
      if (!size.add && size.columns >= lanes) return multiply_strip<1>(tag, size.columns - lanes);
      multiply_from<lanes / 2>(column);
    }
  }
};

/// Lane n of the result is the sum of the lanes of vectors[n], once `count` is the number of lanes.
template <int count, class Tag>
HWY_INLINE hn::Vec<Tag> lane_sums([[maybe_unused]] Tag tag, const hn::Vec<Tag>* vectors) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (count > 1) {
    const auto low = lane_sums<count / 2>(tag, vectors);
    const auto high = lane_sums<count / 2>(tag, vectors + count / 2);
    return hn::Add(hn::ConcatEven(tag, high, low), hn::ConcatOdd(tag, high, low));
  }
#endif
  return vectors[0];
}

template <class T>
void add_products(int rows, int depth, const MatrixView<const T>& left, const MatrixView<const T>& right,
                  T* sums) {
  constexpr hn::CappedTag<T, most_lanes> tag;
  using Vector = hn::Vec<decltype(tag)>;
  constexpr int lanes = hn::MaxLanes(tag);
  constexpr int block = has_32_registers ? 4 : 2;
  const int whole = depth / lanes * lanes;
  const auto rest = hn::FirstN(tag, depth - whole);
  for (int row = 0; row < rows; row += block, sums += block * product_rows) {
    Vector partial[block * product_rows];
#pragma GCC unroll 16
    for (Vector& sum : partial) sum = hn::Zero(tag);
    const auto step = [&](int k, bool masked) HWY_ATTR __attribute__((always_inline)) {
      const auto load = [&](const T* from) HWY_ATTR {
        return masked ? hn::IfThenElseZero(rest, hn::LoadU(tag, from + k)) : hn::LoadU(tag, from + k);
      };
      Vector values[product_rows];
#pragma GCC unroll 4
      for (int i = 0; i < product_rows; ++i) values[i] = load(right.row(i));
#pragma GCC unroll 4
      for (int j = 0; j < block; ++j) {
        const Vector factor = load(left.row(row + j));
#pragma GCC unroll 4
        for (int i = 0; i < product_rows; ++i) {
          partial[j * product_rows + i] = hn::MulAdd(factor, values[i], partial[j * product_rows + i]);
        }
      }
    };
    for (int k = 0; k < whole; k += lanes) step(k, false);
    if (whole < depth) step(whole, true);
#pragma GCC unroll 16
    for (int n = 0; n < block * product_rows; n += lanes) {
      hn::StoreU(hn::Add(hn::LoadU(tag, sums + n), lane_sums<lanes>(tag, partial + n)), tag, sums + n);
    }
  }
}

void multiply_f32(const ProductSize& size, const MatrixView<const float>& left,
                  const MatrixView<const float>& right, const MatrixView<float>& result) {
  Product<float>{size, left, right, result}.multiply_from<most_lanes>(0);
}

void multiply_f64(const ProductSize& size, const MatrixView<const double>& left,
                  const MatrixView<const double>& right, const MatrixView<double>& result) {
  Product<double>{size, left, right, result}.multiply_from<most_lanes>(0);
}

constexpr auto& add_products_f32 = add_products<float>;
constexpr auto& add_products_f64 = add_products<double>;

}  // namespace equipde::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace equipde::cpu {

HWY_EXPORT(multiply_f32);
HWY_EXPORT(multiply_f64);
HWY_EXPORT(add_products_f32);
HWY_EXPORT(add_products_f64);

void multiply(const ProductSize& size, const MatrixView<const float>& left,
              const MatrixView<const float>& right, const MatrixView<float>& result) {
  HWY_DYNAMIC_DISPATCH(multiply_f32)(size, left, right, result);
}

void multiply(const ProductSize& size, const MatrixView<const double>& left,
              const MatrixView<const double>& right, const MatrixView<double>& result) {
  HWY_DYNAMIC_DISPATCH(multiply_f64)(size, left, right, result);
}

void add_row_products(int rows, int depth, const MatrixView<const float>& left,
                      const MatrixView<const float>& right, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_products_f32)(rows, depth, left, right, sums);
}

void add_row_products(int rows, int depth, const MatrixView<const double>& left,
                      const MatrixView<const double>& right, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_products_f64)(rows, depth, left, right, sums);
}

}  // namespace equipde::cpu
#endif
