// The ticks of an axis in a picture.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

namespace equipde {

struct AxisTicks {
  struct Tick {
    double value;
    std::string label;
  };

  /// At multiples of 1, 2 or 5 times a power of ten, of which at most `intervals` fit in `range`.
  [[nodiscard]] static AxisTicks even(std::array<double, 2> range, double intervals);

  /// As many of those as leave room for their labels.
  [[nodiscard]] static AxisTicks horizontal(std::array<double, 2> range, int pixels);
  [[nodiscard]] static AxisTicks vertical(std::array<double, 2> range, int pixels);

  /// For an axis of exponents, from `low` to `high`.
  [[nodiscard]] static AxisTicks decades(int low, int high, int most_ticks);

  /// Of the longest, in pixels.
  [[nodiscard]] int label_width() const;

  /// 0 at the start of the range, and 1 at its end.
  [[nodiscard]] double share(double value) const { return (value - range[0]) / (range[1] - range[0]); }

  std::array<double, 2> range{0, 1};
  std::vector<Tick> ticks;
};

/// A range that an axis can show, also if `range` is empty or a single value.
[[nodiscard]] std::array<double, 2> widened(std::array<double, 2> range);

/// The least and the greatest value that is finite; NaN if there is none.
[[nodiscard]] std::array<double, 2> range_of(std::span<const double> values);

}  // namespace equipde
