#include "solver/cases/case_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/base/gaps.hpp"
#include "data/formats/resampling.hpp"

namespace equipde {
namespace {

FieldReader open(const FormulaOrFile& data) {
  FieldSource source = data.file.value();
  if (!data.array) return FieldReader(source);
  source.dataset.clear();
  return {source,
          std::make_unique<MemoryArray>(data.array->ny, data.array->nx, data.array->values, source.axes)};
}

const FieldReader::Axis& along(const FieldReader& file, Axis axis) {
  return axis == Axis::x ? file.x() : file.y();
}

void require_fit(const FieldReader& file, const Grid& whole) {
  if (file.x().cells != whole.x.cells || file.y().cells != whole.y.cells) {
    throw InputError(
        fmt::format("{} has {} columns and {} rows, but cells = [{}, {}]; arrays are indexed [y, x], and "
                    "resample = true fits one to the grid",
                    file.name(), file.x().cells, file.y().cells, whole.x.cells, whole.y.cells));
  }
  for (const Axis axis : {Axis::x, Axis::y}) {
    const std::vector<double>& given = along(file, axis).coordinates;
    for (int i = 0; i < std::ssize(given); ++i) {
      const double centre = whole.centre(axis, i);
      if (std::abs(given[i] - centre) <= coordinate_tolerance(given[i], whole.spacing)) continue;
      throw InputError(file.name(), fmt::format("its {0} coordinates run from {1:.9g} to {2:.9g}, and it has "
                                                "{0} = {3:.9g} where the grid has a cell's "
                                                "centre at {4:.9g}; change grid.{0}, or add resample = true "
                                                "to interpolate, or coordinates = false to ignore them",
                                                axis == Axis::x ? 'x' : 'y', given.front(), given.back(),
                                                given[i], centre));
    }
  }
}

TargetAxis target_of(const Block& block, Axis axis) {
  const GridAxis& whole = block.whole.along(axis);
  TargetAxis target{{}, block.whole.spacing, whole.low, whole.cells * block.whole.spacing, whole.periodic};
  for (int i = 0; i < block.grid.along(axis).cells; ++i) target.centres.push_back(block.grid.centre(axis, i));
  return target;
}

std::string span_of(const FieldReader& file) {
  std::string span;
  for (const Axis axis : {Axis::x, Axis::y}) {
    if (const std::vector<double>& given = along(file, axis).coordinates; !given.empty())
      span += fmt::format("; its {} runs from {:.9g} to {:.9g}", axis == Axis::x ? 'x' : 'y', given.front(),
                          given.back());
  }
  return span;
}

}  // namespace

Field read_cells_with_gaps(const FormulaOrFile& data, const Block& block) try {
  const FieldReader file = open(data);
  if (data.file.value().resample)
    return resampled(file, target_of(block, Axis::x), target_of(block, Axis::y));
  require_fit(file, block.whole);
  const Grid& grid = block.grid;
  Field cells(grid.x.cells, 0);
  while (cells.ny < grid.y.cells) {  // On a periodic axis, a block may wrap around.
    const int first = grid.whole_row(cells.ny);
    Field part = file.read_rows(first, std::min(first + grid.y.cells - cells.ny, block.whole.y.cells));
    if (part.ny == grid.y.cells) return part;
    cells.values.insert(cells.values.end(), part.values.begin(), part.values.end());
    cells.ny += part.ny;
  }
  return cells;
} catch (const InputError& error) {
  throw InputError(data.where, error.what());
}

std::optional<Field> with_gaps_filled(const Field& cells, const Block& block) {
  const auto is_gap = [](double value) { return !std::isfinite(value); };
  if (!block.processes.any(std::ranges::any_of(cells.values, is_gap))) return std::nullopt;
  std::optional<double> first;
  for (std::size_t cell = block.first_cell(block.own.begin); !first && block.owns(cell); ++cell) {
    if (!is_gap(cells.values[cell])) first = cells.values[cell];
  }
  Field filled = spread_outwards(cells, block.grid.x.periodic, block.grid.y.periodic);
  std::ranges::replace_if(filled.values, is_gap, block.processes.first(first).value_or(0));
  return filled;
}

void require_cells(const FormulaOrFile& data, const Block& block, const Field& cells,
                   const std::function<bool(std::size_t cell)>& is_needed) {
  for (std::size_t cell = 0; cell < cells.values.size(); ++cell) {
    if (std::isfinite(cells.values[cell]) || !is_needed(cell)) continue;
    const int x = static_cast<int>(cell % cells.nx);
    const int y = static_cast<int>(cell / cells.nx);
    const FieldReader file = open(data);
    const std::string remedy =
        fmt::format("the cell at x = {:g}, y = {:g} needs a finite number, unless grid.domain leaves it out",
                    block.grid.centre(Axis::x, x), block.grid.centre(Axis::y, y));
    if (data.file.value().resample)
      throw InputError(data.where,
                       fmt::format("{}: a value is missing; {}{}", file.name(), remedy, span_of(file)));
    throw InputError(data.where, file.gap(x, block.grid.whole_row(y), cells.values[cell], remedy).what());
  }
}

}  // namespace equipde
