#include "solver/case_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/error.hpp"
#include "data/settings/setting_values.hpp"

namespace equipde {
namespace {

constexpr double square_tolerance = 1e-9;

/// Keeps powers of the spacing, and the differences between cell centres, well within double precision.
constexpr double least_spacing = 1e-30;
constexpr double most_spacing = 1e30;
constexpr double least_relative_spacing = 1e-12;

struct Span {
  double low;
  double length;
  int cells;

  [[nodiscard]] double spacing() const { return length / cells; }
};

bool nearly_equal(double a, double b) { return std::abs(a - b) <= square_tolerance * std::max(a, b); }

Span read_span(const Setting& range, const Setting& cells) {
  constexpr std::string_view expected = "[low, high] with low < high";
  const auto ends = as_list(range, expected, 2);
  const double low = as_number(ends[0]);
  const Span span{low, as_number(ends[1]) - low, static_cast<int>(as_integer(cells, 1, max_cells_per_axis))};
  if (span.length <= 0) refuse(range, expected);
  if (span.spacing() < std::max(least_spacing, least_relative_spacing * std::abs(low)) ||
      span.spacing() > most_spacing) {
    throw InputError(range.where,
                     fmt::format("{} gives cells {:g} wide, too extreme for double precision; change "
                                 "the unit or the origin",
                                 range.path, span.spacing()));
  }
  return span;
}

/// The counts along `kept` and `other` that give square cells, with the first as near as can be to what it
/// is.
std::optional<std::pair<int, int>> square_counts(const Span& kept, const Span& other) {
  for (int distance = 0; distance <= kept.cells; ++distance) {
    for (const int count : {kept.cells + distance, kept.cells - distance}) {
      const double match = count * other.length / kept.length;
      if (count > 0 && match <= max_cells_per_axis && nearly_equal(match, std::round(match))) {
        return std::pair{count, static_cast<int>(std::round(match))};
      }
    }
  }
  return std::nullopt;
}

std::string square_suggestion(const Span& x, const Span& y) {
  std::vector<std::string> counts;
  if (const auto n = square_counts(x, y)) counts.push_back(fmt::format("[{}, {}]", n->first, n->second));
  if (const auto n = square_counts(y, x)) counts.push_back(fmt::format("[{}, {}]", n->second, n->first));
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  if (!counts.empty()) return fmt::format("cells = {}", fmt::join(counts, " or "));
  const double rows = std::clamp(std::round(y.length / x.spacing()), 1.0, double{max_cells_per_axis});
  return fmt::format("cells = [{}, {}] with y = [{}, {}]", x.cells, rows, y.low, y.low + rows * x.spacing());
}

Field read_rows(const FormulaOrFile& data, const Grid& whole, int begin, int end) {
  const FieldSource& source = data.file.value();
  FieldRows rows{begin, end};
  if (data.array) {
    data.array->require_finite(source.file);
    rows.prepare(data.array->nx, data.array->ny);
    if (rows.cells.ny > 0)
      std::copy_n(data.array->row(rows.begin), rows.cells.values.size(), rows.cells.values.begin());
  } else {
    rows = read_field_rows(source, begin, end);
  }
  if (rows.cells.nx != whole.x.cells || rows.height != whole.y.cells) {
    throw InputError(
        fmt::format("{} has {} columns and {} rows, but cells = [{}, {}]; arrays are indexed [y, x]",
                    source.file.string(), rows.cells.nx, rows.height, whole.x.cells, whole.y.cells));
  }
  return std::move(rows.cells);
}

}  // namespace

Grid read_grid(const Setting& section) {
  check_keys(section, {"x", "y", "cells", "periodic", "domain"});
  const Setting& cells = required(section, "cells");
  const auto counts = as_list(cells, "[along x, along y]", 2);
  const Span x = read_span(required(section, "x"), counts[0]);
  const Span y = read_span(required(section, "y"), counts[1]);
  if (!nearly_equal(x.spacing(), y.spacing())) {
    throw InputError(cells.where,
                     fmt::format("cells must be square, but dx = {:.10g} and dy = {:.10g}; use {}",
                                 x.spacing(), y.spacing(), square_suggestion(x, y)));
  }

  Grid grid{.x = {x.low, x.cells}, .y = {y.low, y.cells}, .spacing = x.spacing()};
  if (grid.cell_count() > max_cells) {
    throw InputError(
        cells.where,
        fmt::format("{} x {} cells need {:.0f} GB for each copy of a field; the limit is {} cells", x.cells,
                    y.cells, 1e-9 * sizeof(double) * grid.cell_count(), max_cells));
  }
  if (const Setting* periodic = section.find("periodic")) {
    for (const Setting& axis : as_list(*periodic, R"(a list of axes, such as ["x", "y"])")) {
      (as_choice(axis, {"x", "y"}) == "x" ? grid.x : grid.y).periodic = true;
    }
  }
  return grid;
}

void bind_arrays(Case& problem, const std::map<std::string, FieldView>& arrays) {
  const auto bind = [&](FormulaOrFile& data) {
    for (const auto& [name, array] : arrays) {
      if (data.file && data.file->file == problem.folder / name) data.array = array;
    }
  };
  for (Parameter& parameter : problem.parameters) bind(parameter.formula);
  for (Unknown& unknown : problem.unknowns) {
    bind(unknown.initial);
    std::ranges::for_each(unknown.initial_derivatives, bind);
  }
}

Field read_cells(const FormulaOrFile& data, const Block& block) try {
  const Grid& grid = block.grid;
  Field cells(grid.x.cells, 0);
  while (cells.ny < grid.y.cells) {  // On a periodic axis, a block may wrap around.
    const int first = grid.whole_row(cells.ny);
    Field part =
        read_rows(data, block.whole, first, std::min(first + grid.y.cells - cells.ny, block.whole.y.cells));
    if (part.ny == grid.y.cells) return part;
    cells.values.insert(cells.values.end(), part.values.begin(), part.values.end());
    cells.ny += part.ny;
  }
  return cells;
} catch (const InputError& error) {
  throw InputError(data.where, error.what());
}

}  // namespace equipde
