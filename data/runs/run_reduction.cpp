#include "data/runs/run_reduction.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/runs/run_store.hpp"

namespace equipde {

std::array<double, 2> value_range(const RunReader& run, int field, std::span<const std::size_t> frames) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const std::size_t frame : frames) {
    for_each_band(run.x().size(), run.y().size(), [&](int first_row, std::span<double> band) {
      run.read_rows(field, frame, first_row, band);
      for (const double value : band) {
        if (!std::isfinite(value)) continue;
        least = std::min(least, value);
        most = std::max(most, value);
      }
    });
  }
  if (least > most) return {NAN, NAN};
  return {least, most};
}

Field reduced_frame(const RunReader& run, int field, std::size_t frame, int width, int height) {
  const std::size_t nx = run.x().size();
  const std::size_t ny = run.y().size();
  Field means(std::min<std::size_t>(nx, width), std::min<std::size_t>(ny, height));
  Field counts = means;
  std::vector<int> columns(nx);
  for (std::size_t x = 0; x < nx; ++x) columns[x] = x * means.nx / nx;
  for_each_band(nx, ny, [&](int first_row, std::span<double> band) {
    run.read_rows(field, frame, first_row, band);
    for (std::size_t y = 0; y < band.size() / nx; ++y) {
      const int row = (first_row + y) * means.ny / ny;
      for (std::size_t x = 0; x < nx; ++x) {
        if (!std::isfinite(band[y * nx + x])) continue;
        means.at(columns[x], row) += band[y * nx + x];
        ++counts.at(columns[x], row);
      }
    }
  });
  std::ranges::transform(means.values, counts.values, means.values.begin(), std::divides());
  return means;
}

std::vector<std::array<double, 2>> reduced_series(const RunReader& run, int series, std::size_t stretches) {
  const std::size_t count = run.sample_count();
  const std::size_t length = (count + stretches - 1) / stretches;
  std::vector<std::array<double, 2>> points;
  for (std::size_t first = 0; first < count; first += length) {
    std::vector<double> times(std::min(length, count - first));
    std::vector<double> values(times.size());
    run.read_samples(0, first, times);
    run.read_samples(series, first, values);
    const auto [least, most] = std::ranges::minmax_element(values);
    std::set<std::ptrdiff_t> kept{least - values.begin(), most - values.begin()};
    if (first == 0) kept.insert(0);
    if (first + length >= count) kept.insert(std::ssize(values) - 1);
    for (const std::ptrdiff_t i : kept) {
      if (std::isfinite(values[i]) && std::isfinite(times[i])) points.push_back({times[i], values[i]});
    }
  }
  return points;
}

}  // namespace equipde
