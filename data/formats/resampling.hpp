// Fits a field to other cells: linear interpolation where they are smaller, and the mean where they are
// larger.
#pragma once

#include <vector>

#include "data/formats/field_reader.hpp"

namespace equipde {

/// The cells to fill along one axis.
struct TargetAxis {
  std::vector<double> centres;
  double spacing;
  double low;  ///< With `length`, the span of a source that has no coordinates.
  double length;
  bool periodic;
};

/// Exact for linear fields between the source's outermost centres, and never outside the range of its values.
/// Missing cells are left out. A cell that only they cover, or that lies beyond the source, is NaN.
[[nodiscard]] Field resampled(const FieldReader& source, const TargetAxis& x, const TargetAxis& y);

}  // namespace equipde
