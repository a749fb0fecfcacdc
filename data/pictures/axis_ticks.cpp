#include "data/pictures/axis_ticks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace equipde {
namespace {

// In pixels.
constexpr int digit_width = 10;
constexpr double label_gap = 30;

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

AxisTicks::AxisTicks(std::array<double, 2> range, double intervals)
    : range_(range), step_(round_step((range[1] - range[0]) / intervals)) {
  const double size = std::max(std::abs(range[0]), std::abs(range[1]));
  digits_ = static_cast<int>(std::fmin(std::fmax(std::ceil(std::log10(size / step_)) + 1, 5), 17));
}

AxisTicks AxisTicks::horizontal(std::array<double, 2> range, int pixels) {
  const double room = AxisTicks(range, 10).label_width() + label_gap;
  return {range, std::max(pixels / room, 1.0)};
}

AxisTicks AxisTicks::vertical(std::array<double, 2> range, int pixels) {
  return {range, pixels < 100 ? 2 : std::max(pixels / (1.4 * label_gap), 5.0)};
}

int AxisTicks::label_width() const {
  const double first = std::ceil(range_[0] / step_);
  const double last = std::floor(range_[1] / step_);
  std::size_t characters = 0;
  for (const double tick : {first, first + 1, last - 1, last})
    characters = std::max(characters, fmt::formatted_size("{:.{}g}", tick * step_, digits_));
  return digit_width * static_cast<int>(characters);
}

std::string AxisTicks::gnuplot_commands(std::string_view axis) const {
  return fmt::format("set {0}range [{1:.17e}:{2:.17e}]; set {0}tics {3:.17e} format '%.{4}g'", axis,
                     range_[0], range_[1], step_, digits_);
}

}  // namespace equipde
