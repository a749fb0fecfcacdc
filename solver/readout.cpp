#include "solver/readout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "solver/probes.hpp"
#include "solver/sampler.hpp"

namespace equipde {
namespace {

constexpr int band_cells = 1 << 18;

std::size_t cell_at(const Grid& grid, int column, int row) {
  return static_cast<std::size_t>(row) * grid.x.cells + column;
}

ProbedBoundary probed(const WallCondition& condition, double time) {
  if (condition.data.value.constant() == 0) return {condition.kind};
  return {condition.kind, [time, data = PointSampler(condition.data.value)](
                              double x, double y, double u) mutable { return data(x, y, time, u); }};
}

}  // namespace

bool is_in_domain(const System& system, std::size_t cell) {
  return !system.domain || system.domain->owner(cell) != Layout::outside;
}

void blank_outside(const System& system, int first_row, std::span<double> values) {
  if (!system.domain) return;
  const std::size_t first = cell_at(system.grid, 0, first_row);
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (!is_in_domain(system, first + cell)) values[cell] = std::numeric_limits<double>::quiet_NaN();
  }
}

void read_visible_rows(const Engine& engine, int unknown, int first_row, std::span<double> values) {
  const Grid& grid = engine.setup.grid;
  engine.sweeper->read_rows(engine.fields.at(unknown), first_row, values);
  blank_outside(engine.system, first_row, values);
  const Equation& equation = engine.system.equations[unknown];
  for (int i = 0; i < std::ssize(equation.holds); ++i) {
    if (!equation.holds[i].value.depends(on_arguments)) continue;
    PointSampler held(equation.holds[i].value);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      if (equation.layout->owner(cell_at(grid, 0, first_row) + cell) != Layout::first_held + i) continue;
      values[cell] =
          held(grid.centre(Axis::x, static_cast<int>(cell % grid.x.cells)),
               grid.centre(Axis::y, first_row + static_cast<int>(cell / grid.x.cells)), engine.time);
    }
  }
}

double integral_over_domain(const Engine& engine, const Plane& plane) {
  const Grid& grid = engine.setup.grid;
  const int band_rows = std::max(band_cells / grid.x.cells, 1);
  std::vector<double> band;
  long double sum = 0;
  for (int first_row = 0; first_row < grid.y.cells; first_row += band_rows) {
    band.resize(cell_at(grid, 0, std::min(band_rows, grid.y.cells - first_row)));
    engine.sweeper->read_rows(plane, first_row, band);
    long double band_sum = 0;
    for (std::size_t cell = 0; cell < band.size(); ++cell) {
      if (is_in_domain(engine.system, cell_at(grid, 0, first_row) + cell)) band_sum += band[cell];
    }
    sum += band_sum;
  }
  return static_cast<double>(sum) * grid.spacing * grid.spacing;
}

double probe_value(const Engine& engine, int unknown, const Probe& point) {
  const System& system = engine.system;
  const Grid& grid = system.grid;
  const Equation& equation = system.equations.at(unknown);
  ProbedField field{
      .grid = grid,
      .read_rows = [&](int first_row,
                       std::span<double> values) { read_visible_rows(engine, unknown, first_row, values); },
      .edge = probed(equation.edge, engine.time)};
  for (const Side side : all_sides)
    field.walls[index_of(side)] = probed(equation.walls[index_of(side)], engine.time);
  if (system.shape) {
    field.is_in_domain = [shape = PointSampler(system.shape->value)](double x, double y) mutable {
      return std::abs(shape(x, y)) > 0;
    };
  }
  std::vector<std::array<PointSampler, 2>> holds;
  for (int i = static_cast<int>(equation.held_regions.size()) - 1; i >= 0; --i) {
    holds.push_back({PointSampler(equation.held_regions[i]), PointSampler(equation.holds[i].value)});
  }
  field.held_value = [&](double x, double y) -> std::optional<double> {
    for (auto& [region, value] : holds) {
      if (std::abs(region(x, y)) > 0) return value(x, y, engine.time);
    }
    return std::nullopt;
  };
  if (equation.conductivity && equation.conductivity->depends(on_x | on_y)) {
    // Only its jumps in space matter, so one typical value stands for the fields.
    Extent range = engine.initial_extents[unknown];
    range.include(engine.imposed_values(unknown));
    field.conductivity = [&, typical = range.low + range.width() / 2,
                          k = PointSampler(*equation.conductivity)](double x, double y) mutable {
      return k(x, y, engine.time, typical);
    };
  }
  return interpolate(field, point);
}

}  // namespace equipde
