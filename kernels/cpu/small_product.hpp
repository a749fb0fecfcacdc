// Products of matrices that are already in cache, where a BLAS call's packing would cost as much as the sums.
#pragma once

#include <cstdint>

namespace equipde::cpu {

/// Rows of the result that are summed together.
inline constexpr int product_rows = 4;

/// No vector has more lanes.
inline constexpr int most_lanes = 16;

template <class T>
struct MatrixView {
  T* values;
  std::int64_t row_stride;
  std::int64_t column_stride = 1;  ///< Only a left factor may have another.

  [[nodiscard]] T* row(std::int64_t index) const { return values + index * row_stride; }
};

struct ProductSize {
  int rows;
  int depth;
  int columns;
  bool add = false;  ///< To the result, instead of overwriting it.
};

/// result = left · right. An entry's bits do not depend on its position.
void multiply(const ProductSize& size, const MatrixView<const float>& left,
              const MatrixView<const float>& right, const MatrixView<float>& result);
void multiply(const ProductSize& size, const MatrixView<const double>& left,
              const MatrixView<const double>& right, const MatrixView<double>& result);

/// sums[j, i] += left[j] · right[i] over `depth` columns, for `product_rows` rows i and `rows` rows j, which
/// is a multiple of that. Rows are read, but not used, up to a multiple of `most_lanes`.
void add_row_products(int rows, int depth, const MatrixView<const float>& left,
                      const MatrixView<const float>& right, float* sums);
void add_row_products(int rows, int depth, const MatrixView<const double>& left,
                      const MatrixView<const double>& right, double* sums);

}  // namespace equipde::cpu
