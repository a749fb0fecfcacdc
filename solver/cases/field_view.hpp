// A field in memory that its caller owns.
#pragma once

#include <span>
#include <string>

#include "data/base/field.hpp"

namespace equipde {

/// Row-major, with y ascending.
struct FieldView {
  int nx = 0;
  int ny = 0;
  std::span<const double> values;

  FieldView(int nx, int ny, std::span<const double> values) : nx(nx), ny(ny), values(values) {}
  FieldView(const Field& field) : FieldView(field.nx, field.ny, field.values) {}

  [[nodiscard]] const double* row(int y) const { return &values[static_cast<std::size_t>(y) * nx]; }

  /// Throws InputError, with `where` as the place, unless there is a cell and all are finite.
  void require_finite(const std::string& where) const;
};

}  // namespace equipde
