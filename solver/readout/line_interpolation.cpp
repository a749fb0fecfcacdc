#include "solver/readout/line_interpolation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace equipde {
namespace {

/// How much the curvature at a smooth extreme may exceed the least one nearby.
double curvature_slack(Bulge bulge) { return bulge == Bulge::allowed ? 3 : 0; }

int last_not_after(std::span<const LinePoint> points, double position) {
  return static_cast<int>(std::ranges::upper_bound(points, position, {}, &LinePoint::position) -
                          points.begin()) -
         1;
}

/// The run of at most `count` points that is centred on the interval after `left`, or shifted to fit.
std::span<const LinePoint> around(std::span<const LinePoint> points, int left, int count) {
  const int size = static_cast<int>(points.size());
  count = std::min(count, size);
  return points.subspan(std::clamp(left + 1 - count / 2, 0, size - count), count);
}

double polynomial_through(std::span<const LinePoint> points, double position) {
  const double base = points.front().value;  // Keeps a constant exact.
  double sum = 0;
  for (const LinePoint& own : points) {
    double weight = 1;
    for (const LinePoint& other : points) {
      if (&other != &own) weight *= (position - other.position) / (own.position - other.position);
    }
    sum += weight * (own.value - base);
  }
  return base + sum;
}

/// The second divided difference of least size, or zero unless there are several and all have one sign.
double shared_curvature(std::span<const LinePoint> points) {
  if (points.size() < 4) return 0;
  const auto slope = [&](std::size_t i) {
    return (points[i + 1].value - points[i].value) / (points[i + 1].position - points[i].position);
  };
  std::vector<double> curvatures;
  for (std::size_t i = 0; i + 2 < points.size(); ++i) {
    curvatures.push_back((slope(i + 1) - slope(i)) / (points[i + 2].position - points[i].position));
  }
  const auto [least, most] = std::ranges::minmax(curvatures);
  return std::clamp(0.0, least, most);
}

double within(double value, std::initializer_list<double> bounds) {
  return std::clamp(value, std::min(bounds), std::max(bounds));
}

double value_for_slope(std::span<const double> cells, double slope, Bulge bulge) {
  // With the slope taken out, the data are flat at the wall, and the first cell's mirror image equals it.
  std::vector<LinePoint> flat{{-0.5, cells[0] + slope / 2}};
  for (std::size_t i = 0; i < std::min<std::size_t>(cells.size(), 4); ++i) {
    flat.push_back({i + 0.5, cells[i] + (i + 0.5) * slope});
  }
  const double linear = flat[0].value;
  if (cells.size() < 3) return linear;

  // a + b d² + c d³ through the cells at d = 1/2, 3/2 and 5/2 has a = (225 v0 - 50 v1 + 9 v2) / 184.
  const double cubic = linear + (9 * (flat[3].value - linear) - 50 * (flat[2].value - linear)) / 184;
  return within(cubic,
                {cells[0], cells[0] + slope, linear - curvature_slack(bulge) * shared_curvature(flat) / 4});
}

}  // namespace

bool is_evenly_curved(std::span<const LinePoint> points, double position) {
  return points.size() >= 5 && shared_curvature(around(points, last_not_after(points, position), 6)) != 0;
}

double limited_cubic(std::span<const LinePoint> points, double position, Bulge bulge) {
  if (position <= points.front().position) return points.front().value;
  if (position >= points.back().position) return points.back().value;
  const int left = last_not_after(points, position);
  const LinePoint& a = points[left];
  const LinePoint& b = points[left + 1];
  const double chord = polynomial_through(around(points, left, 2), position);
  const double sag =
      shared_curvature(around(points, left, 6)) * (position - a.position) * (position - b.position);
  return within(polynomial_through(around(points, left, 4), position),
                {a.value, b.value, chord + curvature_slack(bulge) * sag});
}

double value_on_wall(std::span<const double> cells, const std::function<double(double)>& slope, Bulge bulge) {
  const double first_slope = slope(cells[0]);
  const double first = value_for_slope(cells, first_slope, bulge);
  if (slope(first) == first_slope) return first;

  // Strong cooling sends `first` far past the root, to where a law such as u^4 has others. So the bracket
  // grows from the cell's own value, and is then halved.
  const double step = first - cells[0];
  const auto is_past_root = [&](double share) {
    const double value = cells[0] + share * step;
    return (value - value_for_slope(cells, slope(value), bulge)) * step >= 0;
  };
  constexpr double widest = 0x1p10;
  double low = 0;
  double high = 0x1p-20;
  while (!is_past_root(high)) {
    if (high >= widest) return first;
    low = high;
    high *= 2;
  }
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (is_past_root(middle) ? high : low) = middle;
  }
  return cells[0] + (low + high) / 2 * step;
}

double extrapolated_to_wall(std::span<const double> cells) {
  std::vector<LinePoint> points;
  for (std::size_t i = 0; i < std::min<std::size_t>(cells.size(), 4); ++i)
    points.push_back({i + 0.5, cells[i]});
  return polynomial_through(around(points, 0, 2), 0) + 0.75 * shared_curvature(points);
}

}  // namespace equipde
