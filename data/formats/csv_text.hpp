// The lines, cells and numbers of a table saved as text, in whichever dialect.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/error.hpp"

namespace equipde::csv {

using Cells = std::vector<std::string>;

struct Line {
  std::size_t number;  ///< From 1.
  std::string_view text;
};

/// Takes a point or a comma as the decimal mark. The usual marks for a missing value give NaN.
[[nodiscard]] std::optional<double> parse_number(std::string cell);

/// The start of a cell, in quotes and fit for a message.
[[nodiscard]] std::string quote(std::string_view cell);

/// A file of delimited text. Columns count from 0 here, and from 1 in messages.
class Sheet {
 public:
  /// Throws InputError unless the file is text.
  explicit Sheet(const std::filesystem::path& path);
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;

  [[nodiscard]] const std::string& file() const { return file_; }

  /// Without comments, and lines that hold only separators.
  [[nodiscard]] std::span<const Line> rows() const { return rows_; }

  /// Without their "#".
  [[nodiscard]] std::span<const Line> comments() const { return comments_; }

  /// A semicolon, tab, comma or bar; or a space, which stands for any run of spaces.
  [[nodiscard]] char delimiter() const { return delimiter_; }

  /// Unquoted and trimmed, without the empty cells at the end.
  [[nodiscard]] Cells cells(const Line& line) const;

  /// The number of cells, empty ones included.
  [[nodiscard]] std::size_t width(const Line& line) const;

  [[nodiscard]] InputError fault(const Line& line, std::string_view what) const;
  [[nodiscard]] InputError fault(const Line& line, std::size_t column, std::string_view what) const;

  /// Throws InputError unless the cell is a number, with the same decimal mark as those read before it.
  double number(const std::string& cell, const Line& line, std::size_t column);

  /// As `number`, but the cell may be neither infinite nor a mark for a missing value.
  double finite_number(const std::string& cell, const Line& line, std::size_t column);

  /// Call it after the last number. Throws InputError if their mark could separate thousands.
  void require_clear_decimal_mark() const;

 private:
  /// The first number with a point or comma in it.
  struct MarkedCell {
    std::string text;
    Line line;
    std::size_t column;
    char mark;
  };

  std::string file_;
  std::string text_;
  std::vector<Line> rows_;
  std::vector<Line> comments_;
  char delimiter_ = ' ';
  std::optional<MarkedCell> first_marked_;
  bool mark_is_decimal_ = false;
};

}  // namespace equipde::csv
