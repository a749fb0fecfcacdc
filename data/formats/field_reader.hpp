// The plane that a source selects, turned to [y, x] with both ascending, as its file means it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/error.hpp"
#include "data/formats/array_slice.hpp"

namespace equipde {

/// Throws InputError.
class FieldReader {
 public:
  struct Axis {
    int cells = 0;
    std::vector<double> coordinates;  ///< Ascending; empty if there are none, or they are to be ignored.
    std::size_t stored = 0;           ///< Its place among the file's axes.
    bool is_reversed = false;
  };

  explicit FieldReader(const FieldSource& source) : FieldReader(source, open_array(source)) {}

  /// `array` stands in for the source's file.
  FieldReader(const FieldSource& source, std::unique_ptr<StoredArray> array);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Axis& x() const { return x_; }
  [[nodiscard]] const Axis& y() const { return y_; }

  /// With NaN in the cells that are missing. As far as the format allows, no other rows are read.
  [[nodiscard]] Field read_rows(int begin, int end) const;

  /// Refuses a cell that is not finite.
  [[nodiscard]] Field read_all() const;

  /// Refuses coordinates whose steps are not all equal. Returns the step, or 0 if there is none.
  [[nodiscard]] double even_spacing() const;

  /// For a cell whose `value` is not finite.
  [[nodiscard]] InputError gap(int x, int y, double value, std::string_view remedy) const;

 private:
  [[nodiscard]] std::size_t stored_index(const Axis& axis, int cell) const;

  std::string name_;
  std::unique_ptr<StoredArray> array_;
  ArraySlice slice_;
  Axis x_;
  Axis y_;
};

/// How far from its place a stored coordinate may lie: a hundredth of a cell, and the rounding of float32.
[[nodiscard]] double coordinate_tolerance(double coordinate, double spacing);

}  // namespace equipde
