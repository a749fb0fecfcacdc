#include "data/formats/csv_text.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <new>

#include "data/files/input_file.hpp"

namespace equipde::csv {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t max_bytes = std::size_t{1} << 30;

/// In order of preference: a file with decimal commas splits at its commas too.
constexpr std::string_view delimiters = ";\t,| ";

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// A spreadsheet's errors, such as #DIV/0!, are not comments.
bool is_comment(std::string_view line) {
  return line.starts_with('#') && !line.starts_with("##") &&
         (line.size() == 1 || std::isupper(static_cast<unsigned char>(line[1])) == 0);
}

/// The position of the quote that closes the cell which opens at `at`, or `at` if that is a stray quote.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  const auto borders_cell = [&](std::size_t i) {
    return i >= text.size() || is_line_end(text[i]) || delimiters.find(text[i]) != nowhere;
  };
  if (at > 0 && !borders_cell(at - 1)) return at;
  std::size_t end = text.find('"', at + 1);
  while (end != nowhere && text.substr(end).starts_with("\"\"")) end = text.find('"', end + 2);
  return end != nowhere && borders_cell(end + 1) ? end : at;
}

/// A cell in quotes may hold line ends.
std::string_view first_line(std::string_view text) {
  const bool has_cells = !is_comment(text);
  std::size_t end = 0;
  for (; end < text.size() && !is_line_end(text[end]); ++end) {
    if (text[end] == '"' && has_cells) end = closing_quote(text, end);
  }
  return text.substr(0, end);
}

Cells split(std::string_view line, char delimiter) {
  const auto keep = [](void* text, std::size_t size, void* cells) {
    static_cast<Cells*>(cells)->emplace_back(std::string_view(static_cast<const char*>(text), size));
  };
  Cells cells;
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, delimiter);
  const bool whole = csv_parse(&parser, line.data(), line.size(), keep, nullptr, &cells) == line.size();
  csv_fini(&parser, keep, nullptr, &cells);
  csv_free(&parser);
  if (!whole) throw std::bad_alloc();  // Outside its strict mode libcsv fails in no other way.
  if (delimiter == ' ') std::erase(cells, "");
  return cells;
}

/// The one that sets a number apart in most of the last rows. Titles may hold any punctuation, so only rows
/// of one width count.
char find_delimiter(std::span<const Line> rows) {
  constexpr std::size_t sample_size = 20;
  const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
  char best = ' ';
  int most = 0;
  for (const char delimiter : delimiters) {
    std::map<std::size_t, int> rows_by_width;
    for (const Line& row : rows.last(std::min(sample_size, rows.size()))) {
      const Cells cells = split(row.text, delimiter);
      if (cells.size() < 2 || std::ranges::none_of(cells, is_number)) continue;
      if (const int count = ++rows_by_width[cells.size()]; count > most)
        std::tie(most, best) = std::pair(count, delimiter);
    }
  }
  return best;
}

/// Whether the mark at `at` could separate thousands, as in 12,345.
bool could_group_thousands(std::string_view cell, std::size_t at) {
  const std::size_t first = cell.find_first_of("0123456789");
  return first < at && at - first <= 3 && cell[first] != '0' && cell.size() == at + 4 &&
         cell.find_first_of("eE") == nowhere;
}

}  // namespace

std::optional<double> parse_number(std::string cell) {
  constexpr std::array<std::string_view, 7> missing{"NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"};
  constexpr std::string_view typeset_minus = "\u2212";
  if (cell.starts_with(typeset_minus)) cell.replace(0, typeset_minus.size(), "-");
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.erase(0, 1);
  std::ranges::replace(cell, ',', '.');
  double value = 0;
  const char* last = cell.data() + cell.size();
  const auto [end, error] = std::from_chars(cell.data(), last, value);
  if (error == std::errc() && end == last) return value;
  if (std::ranges::find(missing, cell) != missing.end()) return std::nan("");
  return std::nullopt;
}

std::string quote(std::string_view cell) { return fmt::format("{:?}", cell.substr(0, 40)); }

Sheet::Sheet(const std::filesystem::path& path) : file_(path.string()), text_(read_bytes(path, max_bytes)) {
  if (text_.find('\0') != nowhere) {
    throw InputError(file_, "not UTF-8 text (UTF-16 or binary?); save it as \"CSV UTF-8\"");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr char dos_end_of_file = '\x1A';
  std::string_view text = text_;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with(dos_end_of_file)) text.remove_suffix(1);
  for (std::size_t number = 1; !text.empty();) {
    const std::string_view line = first_line(text);
    if (is_comment(line)) {
      comments_.push_back({number, line.substr(1)});
    } else if (line.find_first_not_of(",;|\t \"") != nowhere) {
      rows_.push_back({number, line});
    }
    number += 1 + std::ranges::count(line, '\n');
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  delimiter_ = find_delimiter(rows_);
}

Cells Sheet::cells(const Line& line) const {
  Cells cells = split(line.text, delimiter_);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::size_t Sheet::width(const Line& line) const { return split(line.text, delimiter_).size(); }

InputError Sheet::fault(const Line& line, std::string_view what) const {
  return {fmt::format("{}:{}", file_, line.number), what};
}

InputError Sheet::fault(const Line& line, std::size_t column, std::string_view what) const {
  return fault(line, fmt::format("column {}: {}", column + 1, what));
}

double Sheet::number(const std::string& cell, const Line& line, std::size_t column) {
  if (cell.empty()) throw fault(line, column, "the cell is empty; give it a number");
  const std::optional<double> value = parse_number(cell);
  if (!value) {
    throw fault(
        line, column,
        quote(cell) + " is not a number; write it as in -1234.5, with no unit or thousands separator");
  }
  if (const std::size_t at = cell.find_first_of(".,"); at != nowhere) {
    if (!first_marked_) first_marked_ = {cell, line, column, cell[at]};
    if (cell[at] != first_marked_->mark) {
      throw fault(line, column,
                  fmt::format("{} and {} on line {} mix points and commas; use one decimal mark and no "
                              "thousands separator",
                              quote(cell), quote(first_marked_->text), first_marked_->line.number));
    }
    mark_is_decimal_ = mark_is_decimal_ || !could_group_thousands(cell, at);
  }
  return *value;
}

double Sheet::finite_number(const std::string& cell, const Line& line, std::size_t column) {
  const double value = number(cell, line, column);
  if (!std::isfinite(value)) throw fault(line, column, quote(cell) + " is not a finite number; give it one");
  return value;
}

/// Decimal commas go with semicolons, and points with the rest. The other mark needs a cell that settles it.
void Sheet::require_clear_decimal_mark() const {
  if (!first_marked_ || mark_is_decimal_ || first_marked_->mark == (delimiter_ == ';' ? ',' : '.')) return;
  throw fault(
      first_marked_->line, first_marked_->column,
      fmt::format("in {} the \"{}\" could mark decimals or thousands; remove thousands separators, or "
                  "write a fourth decimal",
                  quote(first_marked_->text), first_marked_->mark));
}

}  // namespace equipde::csv
