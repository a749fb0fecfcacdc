// Finds the rectangle of numbers in a CSV file, and refuses whatever could be read in two ways.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "data/error.hpp"
#include "data/formats/csv_text.hpp"
#include "data/formats/stored_array.hpp"

namespace equipde {
namespace {

using csv::Cells;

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

class CsvArray : public MemoryArray {
 public:
  CsvArray(Field cells, std::vector<std::size_t> lines, std::size_t first_column)
      : MemoryArray(std::move(cells)), lines_(std::move(lines)), first_column_(first_column) {}

  [[nodiscard]] std::string place(const Shape& element) const override {
    return fmt::format(":{}: column {}", lines_[element[0]], first_column_ + element[1] + 1);
  }

 private:
  std::vector<std::size_t> lines_;
  std::size_t first_column_;
};

class Table {
 public:
  explicit Table(const std::filesystem::path& path) : sheet_(path) {}

  std::unique_ptr<StoredArray> read() {
    skip_titles();
    skip_labels();
    const std::size_t width = cells_of(first_row_).size();
    const std::array shape{lines_.size() - first_row_, width - first_column_};
    require_field_shape(shape, sheet_.file());

    Field field(static_cast<int>(shape[1]), static_cast<int>(shape[0]));
    std::vector<std::size_t> numbers;
    for (int y = 0; y < field.ny; ++y) {
      const std::size_t row = first_row_ + y;
      numbers.push_back(lines_[row].number);
      const Cells cells = cells_of(row);
      for (std::size_t column = first_column_; column < std::min(width, cells.size()); ++column) {
        field.at(static_cast<int>(column - first_column_), y) =
            sheet_.number(cells[column], lines_[row], column);
      }
      if (cells.size() != width) {
        throw sheet_.fault(lines_[row], fmt::format("this row has {} columns, but line {} has {}",
                                                    cells.size(), lines_[first_row_].number, width));
      }
    }
    sheet_.require_clear_decimal_mark();
    return std::make_unique<CsvArray>(std::move(field), std::move(numbers), first_column_);
  }

 private:
  [[nodiscard]] Cells cells_of(std::size_t row) const { return sheet_.cells(lines_[row]); }

  [[nodiscard]] InputError fault(std::size_t row, std::size_t column, std::string_view what) const {
    return sheet_.fault(lines_[row], column, what);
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
    throw InputError(sheet_.file(), "the file has no rows of numbers");
  }

  /// Passes over columns on the left that are empty but for a caption such as a camera's "Frame 1", and over
  /// the row and column labels that pandas and R write, which an empty corner cell gives away.
  void skip_labels() {
    Cells first = cells_of(first_row_);
    const bool more_rows = first_row_ + 1 < lines_.size();
    const bool has_caption = more_rows && !is_number(first[0]) && has_empty_margin(first_row_ + 1);
    if (has_caption) first[0].clear();
    first_column_ = leading_empty_cells(first);
    const bool counts = more_rows && counts_from_zero(std::span(first).subspan(first_column_));
    if (counts && first_column_ == 1 &&
        lines_[first_row_ + 1].text.starts_with(std::string{'0', delimiter_})) {
      ++first_row_;
      return;
    }
    if (counts && has_fractions(first_row_ + 1)) {
      throw sheet_.fault(
          lines_[first_row_],
          "the row 0, 1, ... could be a header or data; delete it, or write its first value as "
          "0.0 to keep it");
    }
    for (std::size_t row = first_row_ + 1; row < lines_.size() && first_column_ > 0; ++row) {
      first_column_ = std::min(first_column_, leading_empty_cells(cells_of(row)));
    }
    if (first_row_ > 0) apply_header(first_row_ - 1, first.size());
    if (first_column_ == 0 && more_rows && has_fractions(first_row_) && rows_count_from_zero()) {
      throw fault(first_row_, 0,
                  "0, 1, ... could be row labels or data; delete the column, or write its first value as 0.0 "
                  "to keep it");
    }
  }

  [[nodiscard]] bool has_empty_margin(std::size_t from_row) const {
    return std::ranges::all_of(lines_.subspan(from_row), [&](const csv::Line& line) {
      return leading_empty_cells(sheet_.cells(line)) > 0;
    });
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

  csv::Sheet sheet_;
  std::span<const csv::Line> lines_ = sheet_.rows();
  char delimiter_ = sheet_.delimiter();
  std::size_t first_row_ = 0;
  std::size_t first_column_ = 0;
};

}  // namespace

std::unique_ptr<StoredArray> open_csv(const FieldSource& source) { return Table(source.file).read(); }

}  // namespace equipde
