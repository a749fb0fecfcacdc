#include "solver/readout/readout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "solver/expressions/calculus.hpp"
#include "solver/expressions/sampler.hpp"
#include "solver/readout/probes.hpp"

namespace equipde {
namespace {

ProbedBoundary probed(const WallCondition& condition, double time, std::span<const double> sums) {
  if (condition.data.value.constant() == 0) return {condition.kind, {}, condition.has_ghosts};
  return {condition.kind, [time, data = PointSampler(condition.data.value, sums)](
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

VisibleField::VisibleField(Engine& engine, System::Place place)
    : engine_(engine),
      place_(place),
      plane_(place.is_defined
                 ? engine.evaluate(engine.fields, engine.system.definitions[place.index].value.value,
                                   engine.time)
                 : engine.fields.at(place.index)) {}

void VisibleField::read_rows(int first_row, std::span<double> values) const {
  const Grid& grid = engine_.setup.grid;
  engine_.sweeper->read_rows(plane_, first_row, values);
  blank_outside(engine_.system, first_row, values);
  for (int i = 0; i < std::ssize(field_.holds); ++i) {
    if (!field_.holds[i].value.depends(on_arguments)) continue;
    PointSampler held(field_.holds[i].value);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      if (field_.regions->owner(engine_.system.block.first_cell(first_row) + cell) != Regions::first_held + i)
        continue;
      values[cell] =
          held(grid.centre(Axis::x, static_cast<int>(cell % grid.x.cells)),
               grid.centre(Axis::y, first_row + static_cast<int>(cell / grid.x.cells)), engine_.time);
    }
  }
}

ErrorNorms VisibleField::distance_from(Expr exact) const {
  const Block& block = engine_.system.block;
  const int nx = block.grid.x.cells;
  Extent errors{0, 0};
  std::vector<double> error_squares(block.own.size());
  std::vector<double> exact_squares(block.own.size());
  std::vector<double> counts(block.own.size());
  std::vector<double> computed;
  sample_in_bands(exact, block.grid, engine_.time, [&](int first_row, std::span<const double> values) {
    computed.resize(values.size());
    read_rows(first_row, computed);
    for (int y = std::max(first_row, block.own.begin);
         y < std::min<int>(first_row + values.size() / nx, block.own.end); ++y) {
      for (int x = 0; x < nx; ++x) {
        if (!is_in_domain(engine_.system, block.first_cell(y) + x)) continue;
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

/// A pointwise definition is taken of its fields' probes, which know their walls and materials.
double VisibleField::probe(const Probe& point) const {
  const System& system = engine_.system;
  if (!place_.is_defined) return interpolated(point);
  const Definition& definition = system.definitions[place_.index];
  if (definition.has_walls || definition.written.node().nesting > 0) return interpolated(point);
  std::map<int, double> values;
  for (const int slot : slots_in(definition.written))
    values[slot] = VisibleField(engine_, system.place_of(slot)).probe(point);
  std::vector<double> sums(system.integrands.size());
  for (const int sum : indices_in(definition.written, Node::Kind::sum))
    sums[sum] = engine_.integral(engine_.fields, sum, engine_.time);
  return PointSampler(definition.written, sums).at(point.x, point.y, engine_.time, [&](int slot) {
    return values.at(slot);
  });
}

double VisibleField::interpolated(const Probe& point) const {
  const System& system = engine_.system;
  const Block& block = system.block;
  const std::span<const double> sums = engine_.present_sums();
  engine_.sweeper->refresh_halo(plane_);
  const double row = (point.y - block.whole.y.low) / block.whole.spacing;
  if (block.owner_of(static_cast<int>(std::clamp(row, 0.0, block.whole.y.cells - 1.0))) !=
      block.processes.rank())
    return *block.processes.first({});

  ProbedField field{
      .grid = block.whole,
      .read_rows = [&](int first_row,
                       std::span<double> values) { read_rows(block.grid.own_row(first_row), values); },
      .edge = probed(field_.edge, engine_.time, sums)};
  for (const Side side : all_sides)
    field.walls[index_of(side)] = probed(field_.walls[index_of(side)], engine_.time, sums);
  if (system.shape) {
    field.is_in_domain = [shape = PointSampler(system.shape->value)](double x, double y) mutable {
      return std::abs(shape(x, y)) > 0;
    };
  }
  std::vector<std::array<PointSampler, 2>> holds;
  for (int i = static_cast<int>(field_.held_regions.size()) - 1; i >= 0; --i) {
    holds.push_back({PointSampler(field_.held_regions[i]), PointSampler(field_.holds[i].value)});
  }
  field.held_value = [&](double x, double y) -> std::optional<double> {
    for (auto& [region, value] : holds) {
      if (std::abs(region(x, y)) > 0) return value(x, y, engine_.time);
    }
    return std::nullopt;
  };
  if (field_.conductivity && field_.conductivity->depends(on_x | on_y)) {
    // Only its jumps in space matter, so one typical value stands for the fields.
    Extent range = engine_.initial_extents[place_.index];
    range.include(engine_.imposed_values(place_.index));
    field.conductivity = [&, typical = range.low + range.width() / 2,
                          k = PointSampler(*field_.conductivity, sums)](double x, double y) mutable {
      return k(x, y, engine_.time, typical);
    };
  }
  return *block.processes.first(interpolate(field, point));
}

}  // namespace equipde
