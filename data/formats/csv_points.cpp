#include "data/formats/csv_points.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "data/formats/csv_text.hpp"
#include "data/formats/iso_date.hpp"

namespace equipde {
namespace {

using csv::Cells;
using csv::Line;
using Rows = std::span<const Line>;

constexpr std::size_t max_points = 1'000'000;
constexpr std::size_t max_title_lines = 1000;
constexpr std::string_view digits = "0123456789";

bool is_value(const std::string& cell) { return csv::parse_number(cell) || parse_iso_date(cell); }

/// Also a number with its unit, or a date in a form that is refused.
bool is_like_value(const std::string& cell) { return cell.find_first_of(digits) == 0 || is_value(cell); }

/// As in 20240301 or 202403011230.
bool is_like_packed_date(const std::string& cell) {
  return cell.size() >= 8 && cell.size() % 2 == 0 && cell.find_first_not_of(digits) == std::string::npos &&
         (cell.starts_with("19") || cell.starts_with("20")) &&
         parse_iso_date(fmt::format("{}-{}-{}", cell.substr(0, 4), cell.substr(4, 2), cell.substr(6, 2)));
}

std::string trimmed(std::string_view heading) {
  heading.remove_prefix(std::min(heading.size(), heading.find_first_not_of("# \t")));
  return std::string(heading.substr(0, heading.find_last_not_of(" \t") + 1));
}

/// The columns with this heading. Case counts only where it tells them apart, as t from T.
std::vector<std::size_t> columns_headed(const Cells& headings, const std::string& name) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string heading = trimmed(headings[column]);
    if (heading == trimmed(name)) exact.push_back(column);
    if (std::ranges::equal(heading, trimmed(name), {}, lower, lower)) alike.push_back(column);
  }
  return exact.empty() ? alike : exact;
}

class PointReader {
 public:
  PointReader(const std::filesystem::path& path, std::array<std::optional<CsvColumn>, 2> wanted)
      : sheet_(path), wanted_(std::move(wanted)) {}

  std::vector<std::array<double, 2>> read() {
    find_headings();
    choose_columns();
    rows_ = data_rows(columns_);
    if (rows_.size() > max_points) {
      throw InputError(sheet_.file(),
                       fmt::format("the table has {} rows; thin it to at most {}", rows_.size(), max_points));
    }
    const Line& model = headings_ ? *headings_ : rows_.front();
    const std::size_t width = wanted_[0] && wanted_[1] ? sheet_.width(model) : 2;

    std::vector<std::array<double, 2>> points;
    bool all_packed_dates = rows_.size() > 1;
    for (const Line& row : rows_) {
      const Cells cells = sheet_.cells(row);
      // Spaces cannot show which cell is missing.
      if (cells.size() > width || (cells.size() < width && sheet_.delimiter() == ' ')) {
        throw sheet_.fault(row,
                           fmt::format("this row has {} columns, but line {} has {}; give all rows the same "
                                       "columns, with no separator inside a cell",
                                       cells.size(), model.number, width));
      }
      const Cells used = pick(cells, columns_);
      if (points.empty()) start_ = parse_iso_date(used[0]);
      points.push_back({x_of(used[0], row), sheet_.finite_number(used[1], row, columns_[1])});
      all_packed_dates = all_packed_dates && is_like_packed_date(used[0]);
    }
    if (all_packed_dates) {
      const std::string first = sheet_.cells(rows_[0])[columns_[0]];
      throw sheet_.fault(rows_[0], columns_[0],
                         fmt::format("\"{0}\" could be a date or a number; write dates as in 2024-03-01 "
                                     "12:30, or this number as {0}.0",
                                     first));
    }
    sheet_.require_clear_decimal_mark();
    return points;
  }

 private:
  /// All the cells if no columns are given.
  static Cells pick(const Cells& cells, std::span<const std::size_t> columns) {
    if (columns.empty()) return cells;
    Cells picked;
    for (const std::size_t column : columns) picked.push_back(column < cells.size() ? cells[column] : "");
    return picked;
  }

  [[nodiscard]] const std::string* name_of(std::size_t axis) const {
    return wanted_[axis] ? std::get_if<std::string>(&*wanted_[axis]) : nullptr;
  }

  /// The first line with the most of the headings asked for. NumPy writes them as a comment.
  void find_headings() {
    int most = 0;
    for (const Rows lines : {sheet_.rows(), sheet_.comments()}) {
      for (const Line& line : lines.first(std::min(lines.size(), max_title_lines))) {
        const Cells cells = sheet_.cells(line);
        int found = 0;
        for (const std::string* name : {name_of(0), name_of(1)}) {
          if (name != nullptr && !columns_headed(cells, *name).empty()) ++found;
        }
        if (found > most) std::tie(most, headings_) = std::pair(found, line);
      }
    }
    if (headings_)
      rows_ = {std::ranges::upper_bound(rows_, headings_->number, {}, &Line::number), rows_.end()};
  }

  /// From the first row with two values in these columns. Rows with one value just above it are data too, so
  /// that a slip there is reported rather than skipped.
  [[nodiscard]] Rows data_rows(std::span<const std::size_t> columns = {}) const {
    const auto count = [&](const Line& row, const auto& kind) {
      return std::ranges::count_if(pick(sheet_.cells(row), columns), kind);
    };
    auto first = std::ranges::find_if(rows_, [&](const Line& row) { return count(row, is_like_value) >= 2; });
    while (first != rows_.begin() && count(first[-1], is_value) > 0) --first;
    if (first == rows_.end())
      throw InputError(sheet_.file(), "the file has no rows of numbers; give it a row for each point");
    return {first, rows_.end()};
  }

  /// For messages: the fullest of the last lines above the data, which may be names, units or a title.
  [[nodiscard]] Cells likely_headings() const {
    if (headings_) return sheet_.cells(*headings_);
    constexpr std::size_t reach = 3;
    const Line& data = data_rows().front();
    Cells best;
    const auto filled = [](const Cells& cells) { return std::ssize(cells) - std::ranges::count(cells, ""); };
    for (const Rows lines : {sheet_.rows(), sheet_.comments()}) {
      for (const Line& line : lines) {
        if (line.number >= data.number || line.number + reach < data.number) continue;
        Cells cells = sheet_.cells(line);
        if (filled(cells) > filled(best) && cells.size() <= sheet_.width(data)) best = std::move(cells);
      }
    }
    return best;
  }

  [[nodiscard]] InputError column_fault(std::string_view what) const {
    constexpr std::size_t most = 30;
    Cells headings = likely_headings();
    if (headings.empty()) {
      return {sheet_.file(),
              fmt::format("{}; the file has no headings, so give x and y as numbers from 1", what)};
    }
    const bool more = headings.size() > most;
    headings.resize(std::min(headings.size(), most));
    for (std::string& heading : headings) heading = csv::quote(trimmed(heading));
    return {sheet_.file(), fmt::format("{}; give x and y as numbers from 1, or as two of {}{}", what,
                                       fmt::join(headings, ", "), more ? " and more" : "")};
  }

  [[nodiscard]] std::size_t column_of(const CsvColumn& wanted, std::size_t width) const {
    if (const int* number = std::get_if<int>(&wanted)) {
      if (*number >= 1 && std::cmp_less_equal(*number, width)) return *number - 1;
      throw column_fault(fmt::format("there is no column {}", *number));
    }
    const auto& name = std::get<std::string>(wanted);
    const auto columns = columns_headed(headings_ ? sheet_.cells(*headings_) : Cells(), name);
    if (columns.size() == 1) return columns.front();
    throw column_fault(
        fmt::format("{} column is headed {}", columns.empty() ? "no" : "more than one", csv::quote(name)));
  }

  void choose_columns() {
    const Rows data = data_rows();
    const std::size_t width = std::max(sheet_.width(data.front()), sheet_.width(data.back()));
    for (const std::size_t axis : {0, 1}) {
      if (wanted_[axis]) columns_[axis] = column_of(*wanted_[axis], width);
    }
    if (wanted_[0] && wanted_[1]) {
      if (columns_[0] == columns_[1]) throw column_fault("x and y are the same column");
      return;
    }
    const std::size_t count = sheet_.cells(headings_ ? *headings_ : data.front()).size();
    if (count > 2) throw column_fault(fmt::format("the table has {} columns", count));
    if (width < 2) throw InputError(sheet_.file(), "the table has one column; it needs two, for x and y");
    if (!wanted_[0]) columns_[0] = columns_[1] == 0 ? 1 : 0;
    if (!wanted_[1]) columns_[1] = columns_[0] == 0 ? 1 : 0;
  }

  double x_of(const std::string& cell, const Line& row) {
    const std::optional<IsoDate> date = start_ ? parse_iso_date(cell) : std::nullopt;
    if (date && date->has_zone == start_->has_zone) return date->seconds_since(*start_);
    if (date) {
      throw sheet_.fault(
          row, columns_[0],
          fmt::format("only one of {} and the date on line {} has a time zone; give all or none one",
                      csv::quote(cell), rows_.front().number));
    }
    if (!cell.empty() && (start_ || !csv::parse_number(cell))) {
      throw sheet_.fault(
          row, columns_[0],
          fmt::format("cannot read {} as x; write all as numbers like -1234.5, or all as dates like "
                      "2024-03-01 or 2024-03-01 12:30, and delete any other row",
                      csv::quote(cell)));
    }
    return sheet_.finite_number(cell, row, columns_[0]);
  }

  csv::Sheet sheet_;
  std::array<std::optional<CsvColumn>, 2> wanted_;
  std::array<std::size_t, 2> columns_{0, 1};
  std::optional<Line> headings_;  ///< Known only if a column is asked for by name.
  Rows rows_ = sheet_.rows();
  std::optional<IsoDate> start_;
};

}  // namespace

std::vector<std::array<double, 2>> read_csv_points(const std::filesystem::path& path,
                                                   const std::optional<CsvColumn>& x,
                                                   const std::optional<CsvColumn>& y) {
  return PointReader(path, {x, y}).read();
}

}  // namespace equipde
