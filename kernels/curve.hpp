// A function of one number, given by a table.
#pragma once

#include <span>
#include <vector>

#include "kernels/curve_table.hpp"

namespace equipde {

/// Linear between its points and constant beyond them; NaN gives NaN. Evenly or nearly evenly spaced knots
/// cost the same however many there are, and others a binary search at worst.
class Curve {
 public:
  /// Throws std::invalid_argument unless there is a value for each of one or more strictly ascending knots,
  /// and all of them and their differences are finite.
  Curve(std::vector<double> knots, std::vector<double> values);
  Curve(const Curve&) = delete;
  Curve& operator=(const Curve&) = delete;

  /// Exactly the given value at a knot.
  [[nodiscard]] double operator()(double x) const { return table_.value(x); }
  /// At a knot, the slope after it.
  [[nodiscard]] double slope(double x) const { return table_.slope(x); }

  [[nodiscard]] std::span<const double> knots() const { return std::span(knots_).first(table_.count); }
  [[nodiscard]] std::span<const double> values() const { return std::span(values_).first(table_.count); }
  [[nodiscard]] const CurveTable& table() const { return table_; }

 private:
  std::vector<double> knots_;
  std::vector<double> values_;
  std::vector<int> starts_;
  CurveTable table_{};
};

}  // namespace equipde
