// The small matrix product to which all three lifting passes reduce a tile of points.
#pragma once

#include <cstddef>
#include <vector>

namespace equipde::cpu {

/// A zeroed row-major matrix, padded to whole register blocks so that the product has no tails.
template <class T>
class PaddedMatrix {
 public:
  static constexpr int row_block = 4;
  static constexpr int column_block = 32;

  PaddedMatrix(int rows, int columns)
      : rows_(round_up(rows, row_block)),
        stride_(round_up(columns, column_block)),
        values_(static_cast<std::size_t>(rows_) * stride_) {}

  [[nodiscard]] int padded_rows() const { return rows_; }
  [[nodiscard]] int stride() const { return stride_; }
  [[nodiscard]] T* row(int index) { return values_.data() + static_cast<std::size_t>(index) * stride_; }
  [[nodiscard]] const T* row(int index) const {
    return values_.data() + static_cast<std::size_t>(index) * stride_;
  }

 private:
  static int round_up(int count, int block) { return (count + block - 1) / block * block; }

  int rows_;
  int stride_;
  std::vector<T> values_;
};

/// result = left · right, over the first `depth` columns of `left` and rows of `right`.
void multiply(const PaddedMatrix<float>& left, const PaddedMatrix<float>& right, int depth,
              PaddedMatrix<float>& result);
void multiply(const PaddedMatrix<double>& left, const PaddedMatrix<double>& right, int depth,
              PaddedMatrix<double>& result);

}  // namespace equipde::cpu
