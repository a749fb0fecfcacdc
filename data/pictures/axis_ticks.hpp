// The ticks of an axis in a picture.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace equipde {

/// They stand at multiples of 1, 2 or 5 times a power of ten.
class AxisTicks {
 public:
  /// At most `intervals` fit in `range`. From five on, there are at least two ticks.
  AxisTicks(std::array<double, 2> range, double intervals);

  /// As many as leave room for their labels.
  [[nodiscard]] static AxisTicks horizontal(std::array<double, 2> range, int pixels);
  [[nodiscard]] static AxisTicks vertical(std::array<double, 2> range, int pixels);

  /// Of the longest, in pixels.
  [[nodiscard]] int label_width() const;

  /// Sets the range and the ticks of `axis`.
  [[nodiscard]] std::string gnuplot_commands(std::string_view axis) const;

 private:
  std::array<double, 2> range_;
  double step_;
  int digits_;
};

}  // namespace equipde
