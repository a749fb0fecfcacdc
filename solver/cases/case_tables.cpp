#include "solver/cases/case_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "data/error.hpp"
#include "data/settings/setting_values.hpp"
#include "solver/cases/case_values.hpp"

namespace equipde {
namespace {

std::optional<CsvColumn> read_column(const Setting* given) {
  if (given == nullptr) return std::nullopt;
  if (const auto* name = std::get_if<std::string>(&given->value)) return *name;
  const auto* number = std::get_if<std::int64_t>(&given->value);
  if (number == nullptr || *number < 1 || *number > std::numeric_limits<int>::max())
    refuse(*given, "a column's heading, or its number counted from 1");
  return static_cast<int>(*number);
}

std::vector<std::array<double, 2>> points_of(const Table& table) try {
  return table.points.empty() ? read_csv_points(table.file->path, table.file->x, table.file->y)
                              : table.points;
} catch (const InputError& error) {
  throw InputError(table.where, error.what());
}

}  // namespace

Table read_table(Setting& entry, const std::filesystem::path& folder) {
  Table table{entry.key, entry.where};
  if (std::holds_alternative<Setting::Table>(entry.value)) {
    check_keys(entry, {"file", "x", "y"});
    table.file = {folder / read_file_name(required(entry, "file")), read_column(entry.find("x")),
                  read_column(entry.find("y"))};
    return table;
  }
  constexpr std::string_view expected = R"(a list of points, [[0, 1], [2, 5]], or { file = "NAME.csv" })";
  for (const Setting& point : as_list(entry, expected)) {
    const auto* pair = std::get_if<Setting::List>(&point.value);
    if (pair == nullptr || pair->items.size() != 2) refuse(entry, expected);
    table.points.push_back({as_number(pair->items[0]), as_number(pair->items[1])});
  }
  if (table.points.empty()) refuse(entry, expected);
  return table;
}

std::shared_ptr<const Curve> read_curve(const Table& table) try {
  std::vector<std::array<double, 2>> points = points_of(table);
  if (points.front()[0] > points.back()[0]) std::ranges::reverse(points);
  std::vector<double> knots;
  std::vector<double> values;
  for (const auto [x, y] : points) {
    if (!knots.empty() && x <= knots.back()) {
      throw InputError(
          table.where,
          x == knots.back()
              ? fmt::format(R"(table "{}" has two points at {}; keep one, or give a jump a small width)",
                            table.name, x)
              : fmt::format(
                    R"(table "{}" has {} next to {}, against the order of its other points; sort them)",
                    table.name, x, knots.back()));
    }
    knots.push_back(x);
    values.push_back(y);
  }
  return std::make_shared<const Curve>(std::move(knots), std::move(values));
} catch (const std::invalid_argument&) {
  throw InputError(table.where,
                   fmt::format(R"(the differences between the points of table "{}" overflow)", table.name));
}

std::vector<double> numbers_of(const Table& table) {
  const std::shared_ptr<const Curve> curve = read_curve(table);
  std::vector<double> numbers(curve->knots().begin(), curve->knots().end());
  numbers.insert(numbers.end(), curve->values().begin(), curve->values().end());
  return numbers;
}

}  // namespace equipde
