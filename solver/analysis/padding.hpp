// A field continued past its edges.
#pragma once

#include "solver/cases/field_view.hpp"

namespace equipde {

/// Wraps around if it is periodic, and otherwise extrapolates, exactly for quadratics.
class PaddedField {
 public:
  /// Adds this many cells at each end of each axis.
  PaddedField(FieldView field, int border, bool periodic);

  [[nodiscard]] int width() const { return field_.nx + 2 * border_; }

  /// Whole padded rows, from the field's row `first_row` on, which may lie in the border.
  void read_rows(int first_row, std::span<double> values) const;

 private:
  [[nodiscard]] const double* row(int y) const;

  FieldView field_;
  int border_;
  bool periodic_;
  Field ends_;  ///< The rows that are nearest the edges, with those past them.
};

}  // namespace equipde
