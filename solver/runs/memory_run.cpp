#include "solver/runs/memory_run.hpp"

#include <fmt/format.h>

#include "data/files/memory_limit.hpp"
#include "solver/case_file.hpp"

namespace equipde {
namespace {

/// Its pages are touched only as frames arrive.
template <class T>
auto uninitialized(std::size_t count) {
  return std::make_shared_for_overwrite<T[]>(count);  // NOLINT(*-avoid-c-arrays)
}

}  // namespace

std::vector<double> cell_centres(const Grid& grid, Axis axis) {
  std::vector<double> values(grid.along(axis).cells);
  for (int i = 0; i < std::ssize(values); ++i) values[i] = grid.centre(axis, i);
  return values;
}

double bytes_per_frame(const Case& problem) {
  const double value_bytes = problem.precision == Precision::f32 ? sizeof(float) : sizeof(double);
  return value_bytes * problem.grid.cell_count() * problem.unknowns.size();
}

MemoryRun::MemoryRun(const Case& problem, RunData& data) : data_(data) {
  const std::size_t frames = problem.time.frames.size() + 1;
  require_memory(bytes_per_frame(problem) * frames, 1, fmt::format("{} frames", frames),
                 "save fewer frames, or solve into a file");
  data.y = cell_centres(problem.grid, Axis::y);
  data.x = cell_centres(problem.grid, Axis::x);
  const std::size_t count = frames * problem.grid.cell_count();
  for (const Unknown& unknown : problem.unknowns) {
    if (problem.precision == Precision::f32) {
      data.fields.push_back({unknown.name, uninitialized<float>(count)});
    } else {
      data.fields.push_back({unknown.name, uninitialized<double>(count)});
    }
  }
  for (const auto& name : series_names(problem)) data.series.push_back({name.value, {}});
}

void MemoryRun::append_sample(double time, std::span<const double> values) {
  data_.series_times.push_back(time);
  for (std::size_t i = 0; i < values.size(); ++i) data_.series.at(i).values.push_back(values[i]);
}

void MemoryRun::append_frame(double time, const RowSource& rows) {
  const std::size_t nx = data_.x.size();
  const std::size_t ny = data_.y.size();
  for (int field = 0; field < std::ssize(data_.fields); ++field) {
    for_each_band(nx, ny, [&](int first_row, std::span<double> band) {
      rows(field, first_row, band);
      const std::size_t start = (data_.times.size() * ny + first_row) * nx;
      std::visit([&](const auto& values) { std::ranges::copy(band, values.get() + start); },
                 data_.fields[field].values);
    });
  }
  data_.times.push_back(time);
}

}  // namespace equipde
