#include "solver/case_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/error.hpp"
#include "data/settings/setting_values.hpp"
#include "solver/cases/case_data.hpp"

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

std::vector<std::array<double, 2>> points_in(const FieldView& array, const Table& table) {
  const std::string where = fmt::format("{}: table \"{}\"", table.where, table.name);
  if (array.nx != 2)
    throw InputError(where,
                     fmt::format("the array has {} columns; give it a row (x, y) for each point", array.nx));
  array.require_finite(where);
  std::vector<std::array<double, 2>> points(array.ny);
  for (int i = 0; i < array.ny; ++i) points[i] = {array.row(i)[0], array.row(i)[1]};
  return points;
}

}  // namespace

Grid read_grid(const Setting& section) {
  check_keys(section, {"x", "y", "cells", "periodic", "domain", "geometry", "units"});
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

void bind_arrays(Case& problem, const std::map<std::string, FieldView>& arrays,
                 const std::map<std::string, std::array<AxisLabels, 2>>& axes) {
  const auto bind = [&](FormulaOrFile& data) {
    for (const auto& [name, array] : arrays) {
      if (!data.file || data.file->file != problem.folder / name) continue;
      data.array = array;
      if (axes.contains(name)) data.file->axes = axes.at(name);
    }
  };
  for (Parameter& parameter : problem.parameters) bind(parameter.formula);
  for (Unknown& unknown : problem.unknowns) {
    bind(unknown.initial);
    std::ranges::for_each(unknown.initial_derivatives, bind);
  }
  for (Table& table : problem.tables) {
    for (const auto& [name, array] : arrays) {
      if (table.file && table.file->path == problem.folder / name) table.points = points_in(array, table);
    }
  }
}

Field read_cells(const FormulaOrFile& data, const Block& block) {
  Field cells = read_cells_with_gaps(data, block);
  require_cells(data, block, cells, [](std::size_t /*cell*/) { return true; });
  return cells;
}

}  // namespace equipde
