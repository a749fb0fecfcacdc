#include "solver/readout/readout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "solver/expressions/sampler.hpp"
#include "solver/readout/probes.hpp"

namespace equipde {
namespace {

ProbedBoundary probed(const WallCondition& condition, double time) {
  if (condition.data.value.constant() == 0) return {condition.kind};
  return {condition.kind, [time, data = PointSampler(condition.data.value)](
                              double x, double y, double u) mutable { return data(x, y, time, u); }};
}

}  // namespace

bool is_in_domain(const System& system, std::size_t cell) {
  return !system.domain || system.domain->owner(cell) != Regions::outside;
}

void blank_outside(const System& system, int first_row, std::span<double> values) {
  if (!system.domain) return;
  const std::size_t first = system.block.first_cell(first_row);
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
      if (equation.regions->owner(engine.system.block.first_cell(first_row) + cell) !=
          Regions::first_held + i)
        continue;
      values[cell] =
          held(grid.centre(Axis::x, static_cast<int>(cell % grid.x.cells)),
               grid.centre(Axis::y, first_row + static_cast<int>(cell / grid.x.cells)), engine.time);
    }
  }
}

ErrorNorms distance_from(const Engine& engine, int unknown, Expr exact) {
  const Block& block = engine.system.block;
  const int nx = block.grid.x.cells;
  Extent errors{0, 0};
  std::vector<double> error_squares(block.own.size());
  std::vector<double> exact_squares(block.own.size());
  std::vector<double> counts(block.own.size());
  std::vector<double> computed;
  sample_in_bands(exact, block.grid, engine.time, [&](int first_row, std::span<const double> values) {
    computed.resize(values.size());
    read_visible_rows(engine, unknown, first_row, computed);
    for (int y = std::max(first_row, block.own.begin);
         y < std::min<int>(first_row + values.size() / nx, block.own.end); ++y) {
      for (int x = 0; x < nx; ++x) {
        if (!is_in_domain(engine.system, block.first_cell(y) + x)) continue;
        const std::size_t cell = block.first_cell(y - first_row) + x;
        const double error = computed[cell] - values[cell];
        errors.include({error, error});
        error_squares[y - block.own.begin] += error * error;
        exact_squares[y - block.own.begin] += values[cell] * values[cell];
        ++counts[y - block.own.begin];
      }
    }
  });
  block.processes.merge({&errors, 1});
  const double error_sum = block.sum_over_rows(error_squares);
  const double count = block.sum_over_rows(counts);
  return {errors.magnitude(), std::sqrt(error_sum / count),
          std::sqrt(error_sum / block.sum_over_rows(exact_squares))};
}

double probe_value(const Engine& engine, int unknown, const Probe& point) {
  const System& system = engine.system;
  const Block& block = system.block;
  const Equation& equation = system.equations.at(unknown);
  engine.sweeper->refresh_halo(engine.fields[unknown]);
  const double row = (point.y - block.whole.y.low) / block.whole.spacing;
  if (block.owner_of(static_cast<int>(std::clamp(row, 0.0, block.whole.y.cells - 1.0))) !=
      block.processes.rank())
    return *block.processes.first({});

  ProbedField field{.grid = block.whole,
                    .read_rows =
                        [&](int first_row, std::span<double> values) {
                          read_visible_rows(engine, unknown, block.grid.own_row(first_row), values);
                        },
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
  return *block.processes.first(interpolate(field, point));
}

}  // namespace equipde
