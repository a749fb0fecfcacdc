#include "data/pictures/axis_ticks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/pictures/canvas.hpp"

namespace equipde {
namespace {

constexpr double label_gap = 30;  ///< In pixels.

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::string power_of_ten(int exponent) {
  constexpr std::array raised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char c : std::to_string(exponent)) text += c == '-' ? "⁻" : raised[c - '0'];
  return text;
}

}  // namespace

AxisTicks AxisTicks::even(std::array<double, 2> range, double intervals) {
  constexpr double rounding = 1e-6;
  const double step = round_step((range[1] - range[0]) / intervals);
  const double size = std::max(std::abs(range[0]), std::abs(range[1]));
  const int digits = static_cast<int>(std::fmin(std::fmax(std::ceil(std::log10(size / step)) + 1, 6), 17));
  AxisTicks axis{range};
  const double first = std::ceil(range[0] / step - rounding);
  for (int i = 0; i <= intervals && first + i <= range[1] / step + rounding; ++i)
    axis.ticks.push_back({(first + i) * step, fmt::format("{:.{}g}", (first + i) * step, digits)});
  return axis;
}

AxisTicks AxisTicks::horizontal(std::array<double, 2> range, int pixels) {
  return even(range, std::clamp(pixels / (even(range, 10).label_width() + label_gap), 1.0, 10.0));
}

AxisTicks AxisTicks::vertical(std::array<double, 2> range, int pixels) {
  return even(range, std::clamp(pixels / 20.0, 2.0, 11.0));
}

AxisTicks AxisTicks::decades(int low, int high, int most_ticks) {
  AxisTicks axis{{1.0 * low, 1.0 * high}};
  for (int exponent = low; exponent <= high; exponent += (high - low) / most_ticks + 1)
    axis.ticks.push_back({1.0 * exponent, power_of_ten(exponent)});
  return axis;
}

int AxisTicks::label_width() const {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, Font().width_of(tick.label));
  return static_cast<int>(std::ceil(width));
}

std::array<double, 2> widened(std::array<double, 2> range) {
  constexpr double least_spread = 1e-7;
  const auto [least, most] = range;
  if (!(least <= most)) return {0, 1};
  const double size = std::max(-least, most);
  if (most - least > least_spread * size) return range;
  const double padding = size > 0 ? 1e-3 * size : 1;
  return {least - padding, most + padding};
}

std::array<double, 2> range_of(std::span<const double> values) {
  std::array<double, 2> range{NAN, NAN};
  for (const double value : values) {
    if (std::isfinite(value)) range = {std::fmin(range[0], value), std::fmax(range[1], value)};
  }
  return range;
}

}  // namespace equipde
