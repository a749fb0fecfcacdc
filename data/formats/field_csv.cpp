// Finds the rectangle of numbers in a CSV file, and refuses whatever could be read in two ways.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "data/error.hpp"
#include "data/files/input_file.hpp"
#include "data/formats/csv_text.hpp"
#include "data/formats/field_formats.hpp"

namespace equipde {
namespace {

using Cells = std::vector<std::string>;

bool is_number(const std::string& cell) { return csv::parse_number(cell).has_value(); }

bool is_empty(const std::string& cell) { return cell.empty(); }

std::size_t leading_empty_cells(const Cells& cells) {
  return std::ranges::find_if_not(cells, is_empty) - cells.begin();
}

/// Whether the cells read 0, 1, 2, ...
bool counts_from_zero(std::span<const std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return cells.size() > 1;
}

/// Whether the mark at `at` could separate thousands, as in 12,345.
bool could_group_thousands(std::string_view cell, std::size_t at) {
  const std::size_t first = cell.find_first_of("0123456789");
  return first < at && at - first <= 3 && cell[first] != '0' && cell.size() == at + 4 &&
         cell.find_first_of("eE") == std::string_view::npos;
}

class Table {
 public:
  Table(std::string file, std::string_view text)
      : file_(std::move(file)), lines_(csv::content_lines(text)), delimiter_(csv::find_delimiter(lines_)) {}

  Field read() {
    skip_titles();
    skip_labels();
    const std::size_t width = cells_of(first_row_).size();
    const std::array shape{lines_.size() - first_row_, width - first_column_};
    require_field_shape(shape, file_);

    Field field(static_cast<int>(shape[1]), static_cast<int>(shape[0]));
    for (int y = 0; y < field.ny; ++y) {
      const std::size_t row = first_row_ + y;
      const Cells cells = cells_of(row);
      for (std::size_t column = first_column_; column < std::min(width, cells.size()); ++column) {
        field.at(static_cast<int>(column - first_column_), y) = value_of(cells[column], row, column);
      }
      if (cells.size() != width) {
        throw InputError(place(row), fmt::format("this row has {} columns, but line {} has {}", cells.size(),
                                                 lines_[first_row_].number, width));
      }
    }
    require_clear_decimal_mark();
    return field;
  }

 private:
  /// The first cell with a point or comma in it.
  struct MarkedCell {
    std::string text;
    std::size_t row;
    std::size_t column;
    char mark;
  };

  [[nodiscard]] Cells cells_of(std::size_t row) const { return csv::split(lines_[row].text, delimiter_); }

  [[nodiscard]] std::string place(std::size_t row) const {
    return fmt::format("{}:{}", file_, lines_[row].number);
  }

  [[nodiscard]] InputError fault(std::size_t row, std::size_t column, std::string_view what) const {
    return {place(row), fmt::format("column {}: {}", column + 1, what)};
  }

  /// A title or header has no numbers, or is a short note such as "run,3". A full row with some numbers is
  /// data, so that a slip in the first row is reported rather than skipped.
  void skip_titles() {
    for (; first_row_ < lines_.size(); ++first_row_) {
      const Cells cells = cells_of(first_row_);
      if (std::ranges::none_of(cells, is_number)) continue;
      const bool is_note =
          !is_number(cells[leading_empty_cells(cells)]) && cells.size() < cells_of(lines_.size() - 1).size();
      if (!is_note) return;
    }
    throw InputError(file_, "the file has no rows of numbers");
  }

  /// Passes over empty columns on the left, and over the row and column labels that pandas and R write, which
  /// an empty corner cell gives away.
  void skip_labels() {
    const Cells first = cells_of(first_row_);
    first_column_ = leading_empty_cells(first);
    const bool more_rows = first_row_ + 1 < lines_.size();
    const bool counts = more_rows && counts_from_zero(std::span(first).subspan(first_column_));
    if (counts && first_column_ == 1 &&
        lines_[first_row_ + 1].text.starts_with(std::string{'0', delimiter_})) {
      ++first_row_;
      return;
    }
    if (counts && has_fractions(first_row_ + 1)) {
      throw InputError(place(first_row_),
                       "the row 0, 1, ... could be a header or data; delete it, or write its first value as "
                       "0.0 to keep it");
    }
    for (std::size_t row = first_row_; row < lines_.size() && first_column_ > 0; ++row) {
      first_column_ = std::min(first_column_, leading_empty_cells(cells_of(row)));
    }
    if (first_row_ > 0) apply_header(first_row_ - 1, first.size());
    if (first_column_ == 0 && more_rows && has_fractions(first_row_) && rows_count_from_zero()) {
      throw fault(first_row_, 0,
                  "0, 1, ... could be row labels or data; delete the column, or write its first value as 0.0 "
                  "to keep it");
    }
  }

  [[nodiscard]] bool has_fractions(std::size_t row) const {
    return lines_[row].text.find_first_of(delimiter_ == ',' ? "." : ".,") != std::string_view::npos;
  }

  [[nodiscard]] bool rows_count_from_zero() const {
    for (std::size_t row = first_row_; row < lines_.size(); ++row) {
      if (!lines_[row].text.starts_with(fmt::format("{}{}", row - first_row_, delimiter_))) return false;
    }
    return true;
  }

  void apply_header(std::size_t row, std::size_t width) {
    const Cells header = cells_of(row);
    if (header.size() > width && delimiter_ != ' ' && lines_[first_row_].text.ends_with(delimiter_)) {
      throw fault(first_row_, width, "the cell is empty, though its column has a heading");
    }
    if (header.size() != width) return;
    if (header[first_column_].empty() && width > first_column_ + 1) ++first_column_;
    for (std::size_t column = first_column_; column < width; ++column) {
      const std::string& name = header[column];
      if (name == "x" || name == "y" || name == "X" || name == "Y") {
        throw fault(
            row, column,
            fmt::format(
                "\"{}\" heads coordinates; give the values alone, a row for each y and a column for each x",
                name));
      }
    }
  }

  double value_of(const std::string& cell, std::size_t row, std::size_t column) {
    if (cell.empty()) throw fault(row, column, "the cell is empty; every cell needs a number");
    const std::optional<double> value = csv::parse_number(cell);
    if (!value) {
      throw fault(
          row, column,
          fmt::format(
              "\"{:.40}\" is not a number; write it as in -1234.5, with no unit or thousands separator",
              cell));
    }
    if (!std::isfinite(*value)) throw fault(row, column, fmt::format("\"{}\" is not a finite number", cell));
    if (const std::size_t at = cell.find_first_of(".,"); at != std::string::npos) {
      if (!first_marked_) first_marked_ = {cell, row, column, cell[at]};
      if (cell[at] != first_marked_->mark) {
        throw fault(
            row, column,
            fmt::format(
                R"("{}" and "{}" on line {} mix points and commas; use one decimal mark and no thousands separator)",
                cell, first_marked_->text, lines_[first_marked_->row].number));
      }
      mark_is_decimal_ = mark_is_decimal_ || !could_group_thousands(cell, at);
    }
    return *value;
  }

  /// Decimal commas go with semicolons, and points with the rest. The other mark needs a cell that settles
  /// it.
  void require_clear_decimal_mark() const {
    if (!first_marked_ || mark_is_decimal_ || first_marked_->mark == (delimiter_ == ';' ? ',' : '.')) return;
    throw fault(
        first_marked_->row, first_marked_->column,
        fmt::format(
            R"(in "{}" the "{}" could mark decimals or thousands; remove thousands separators, or write a fourth decimal)",
            first_marked_->text, first_marked_->mark));
  }

  std::string file_;
  std::vector<csv::Line> lines_;
  char delimiter_;
  std::size_t first_row_ = 0;
  std::size_t first_column_ = 0;
  std::optional<MarkedCell> first_marked_;
  bool mark_is_decimal_ = false;
};

}  // namespace

Field read_csv(const std::filesystem::path& path) {
  const std::string text = read_bytes(path, max_csv_bytes);
  if (text.find('\0') != std::string::npos) {
    throw InputError(path.string(), "not UTF-8 text (UTF-16 or binary?); save it as \"CSV UTF-8\"");
  }
  return Table(path.string(), text).read();
}

}  // namespace equipde
