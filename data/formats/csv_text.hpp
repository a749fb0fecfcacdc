// The lines, cells and numbers of a table saved as text, in whichever dialect.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace equipde::csv {

struct Line {
  std::size_t number;  ///< From 1.
  std::string_view text;
};

/// Without a byte-order mark, comments, and lines that hold only separators.
[[nodiscard]] std::vector<Line> content_lines(std::string_view text);

/// A semicolon, tab, comma or bar, in that order of preference; else a space, which stands for any run of
/// spaces.
[[nodiscard]] char find_delimiter(std::span<const Line> lines);

/// Unquoted and trimmed, without the empty cells at the end.
[[nodiscard]] std::vector<std::string> split(std::string_view line, char delimiter);

/// Takes a point or a comma as the decimal mark. The usual marks for a missing value give NaN.
[[nodiscard]] std::optional<double> parse_number(std::string cell);

}  // namespace equipde::csv
