#include "data/pictures/run_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/runs/run_reduction.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {
namespace {

std::string with_units(const std::string& name, const std::string& units) {
  return units.empty() ? name : fmt::format("{} ({})", name, units);
}

/// The two cells between which a coordinate is interpolated, or from which it is extrapolated to a wall.
struct Between {
  Between(const std::vector<double>& centres, double spacing, double coordinate) {
    const int last = static_cast<int>(centres.size()) - 1;
    const double place = (coordinate - centres.front()) / spacing;
    cells[0] = static_cast<int>(std::clamp(place, 0.0, std::max(last - 1.0, 0.0)));
    cells[1] = std::min(cells[0] + 1, last);
    share = place - cells[0];
  }

  [[nodiscard]] int nearest() const { return cells[share < 0.5 ? 0 : 1]; }

  std::array<int, 2> cells{};
  double share;
};

}  // namespace

std::optional<int> RunViews::field_named(const std::string& name) const {
  const auto found = std::ranges::find(run.field_names(), name);
  return found != run.field_names().end() ? std::optional<int>(found - run.field_names().begin())
                                          : std::nullopt;
}

std::optional<Subject> RunViews::vector_named(const std::string& name) const {
  const std::optional<int> x = field_named(name + "_x");
  const std::optional<int> y = field_named(name + "_y");
  if (!x || !y || field_named(name)) return std::nullopt;
  return Subject{name, {*x, *y}, notes.units_of(name + "_x")};
}

std::vector<Subject> RunViews::subjects() const {
  std::vector<Subject> all;
  for (const std::string& name : run.field_names()) {
    const bool is_component = name.ends_with("_x") || name.ends_with("_y");
    const auto vector = is_component ? vector_named(name.substr(0, name.size() - 2)) : std::nullopt;
    if (!vector || name.ends_with("_x")) all.push_back(vector ? *vector : subject(name));
  }
  return all;
}

Subject RunViews::subject(const std::string& name) const {
  if (const std::optional<int> field = field_named(name)) return {name, {*field}, notes.units_of(name)};
  if (const std::optional<Subject> vector = vector_named(name)) return *vector;
  throw InputError(run.path().string(), unknown_name("field", name, run.field_names()));
}

std::vector<std::vector<std::string>> RunViews::series_groups() const {
  const auto names = std::span(run.series_names()).subspan(1);
  const std::size_t probes = std::min(notes.probe_series, names.size());
  const std::size_t fields = run.field_names().size();
  std::vector<std::vector<std::string>> groups(std::min(probes, fields));
  for (std::size_t i = 0; i < probes; ++i) groups[i % fields].push_back(names[i]);
  for (const std::string& name : names.subspan(probes)) groups.push_back({name});
  return groups;
}

Chart RunViews::series_chart(const std::vector<std::string>& names, int pixels) const {
  const auto known = std::span(run.series_names()).subspan(1);
  const std::vector<std::string>& fields = run.field_names();
  Chart chart{.x_label = label("t", "series/t")};
  std::vector<std::string> probed;
  for (const std::string& name : names) {
    const std::size_t index = std::ranges::find(known, name) - known.begin();
    if (index == known.size()) throw InputError(run.path().string(), unknown_name("series", name, known));
    chart.curves.push_back({name, reduced_series(run, static_cast<int>(index) + 1, pixels)});
    if (index < notes.probe_series) probed.push_back(fields[index % fields.size()]);
  }
  if (names.size() == 1) {
    chart.title = label(names.front(), "series/" + names.front());
  } else if (!probed.empty() && std::ranges::count(probed, probed.front()) == std::ssize(names)) {
    chart.title = label(probed.front(), probed.front()) + " at the probes";
  }
  return chart;
}

std::vector<double> RunViews::values_at(int field, std::size_t frame, std::span<const Point> points) const {
  const std::size_t nx = run.x().size();
  std::vector<std::array<Between, 2>> places;
  std::map<std::pair<int, int>, double> cells;  // By row and column.
  for (const auto& [x, y] : points) {
    places.push_back({Between(run.x(), run.spacing(), x), Between(run.y(), run.spacing(), y)});
    for (const int row : places.back()[1].cells) {
      for (const int column : places.back()[0].cells) cells[{row, column}] = NAN;
    }
  }
  for_each_band(nx, run.y().size(), [&](int first_row, std::span<double> band) {
    auto cell = cells.lower_bound({first_row, 0});
    const auto end = cells.lower_bound({first_row + static_cast<int>(band.size() / nx), 0});
    if (cell != end) run.read_rows(field, frame, first_row, band);
    for (; cell != end; ++cell)
      cell->second = band[(cell->first.first - first_row) * nx + cell->first.second];
  });
  std::vector<double> values;
  for (const auto& [x, y] : places) {
    const auto in_row = [&cells, &x = x](int row) {
      return std::lerp(cells.at({row, x.cells[0]}), cells.at({row, x.cells[1]}), x.share);
    };
    const double value = std::lerp(in_row(y.cells[0]), in_row(y.cells[1]), y.share);
    values.push_back(std::isnan(value) ? cells.at({y.nearest(), x.nearest()}) : value);
  }
  return values;
}

Chart RunViews::profile_chart(const Subject& subject, std::size_t frame, const Segment& line) const {
  constexpr double most_steps = 4096;
  const auto& [from, to] = line;
  const double length = std::hypot(to[0] - from[0], to[1] - from[1]);
  const int steps = static_cast<int>(std::clamp(std::round(2 * length / run.spacing()), 1.0, most_steps));
  const bool follows_x = from[1] == to[1];
  const bool follows_y = from[0] == to[0];
  std::vector<Point> points;
  std::vector<double> places;
  for (int i = 0; i <= steps; ++i) {
    const double share = 1.0 * i / steps;
    points.push_back({std::lerp(from[0], to[0], share), std::lerp(from[1], to[1], share)});
    places.push_back(follows_x || follows_y ? points.back()[follows_x ? 0 : 1] : share * length);
  }
  Chart chart{fmt::format("{} from ({:g}, {:g}) to ({:g}, {:g})", with_units(subject.name, subject.units),
                          from[0], from[1], to[0], to[1]),
              label(follows_x ? "x" : (follows_y ? "y" : "distance"), "x")};
  for (const int field : subject.fields) {
    const std::vector<double> values = values_at(field, frame, points);
    Chart::Curve& curve = chart.curves.emplace_back(run.field_names()[field]);
    for (int i = 0; i <= steps; ++i) curve.points.push_back({places[i], values[i]});
  }
  return chart;
}

Rectangle RunViews::extent() const {
  const double half = run.spacing() / 2;
  return {{run.x().front() - half, run.x().back() + half}, {run.y().front() - half, run.y().back() + half}};
}

std::string RunViews::title(const Subject& subject, std::size_t frame) const {
  return fmt::format("{} at t = {:.6g} {}",
                     with_units(subject.is_vector() ? '|' + subject.name + '|' : subject.name, subject.units),
                     run.times()[frame], notes.units_of("time"));
}

std::string RunViews::label(const std::string& name, const std::string& path) const {
  return with_units(name, notes.units_of(path));
}

}  // namespace equipde
