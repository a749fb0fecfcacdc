#include "data/formats/csv_text.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <new>

namespace equipde::csv {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// A spreadsheet's errors, such as #DIV/0!, are not comments.
bool is_comment(std::string_view line) {
  return line.starts_with('#') && !line.starts_with("##") &&
         (line.size() == 1 || std::isupper(static_cast<unsigned char>(line[1])) == 0);
}

bool is_all_numbers(const Line& line) {
  return line.text.find_first_not_of("0123456789eE+-.,;|\t \"") == nowhere;
}

}  // namespace

std::vector<Line> content_lines(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr char dos_end_of_file = '\x1A';
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with(dos_end_of_file)) text.remove_suffix(1);
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end);
    if (line.find_first_not_of(",;|\t \"") != nowhere && !is_comment(line)) lines.push_back({number, line});
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  return lines;
}

char find_delimiter(std::span<const Line> lines) {
  // Titles may hold any punctuation, so the longest line of numbers decides.
  const auto sample = std::ranges::max_element(
      lines, {}, [](const Line& line) { return std::pair(is_all_numbers(line), line.text.size()); });
  if (sample == lines.end()) return ',';
  std::string_view text = sample->text;
  text = text.substr(0, text.find_last_not_of("\t ") + 1);
  text.remove_prefix(text.find_first_not_of("\t "));
  for (const char delimiter : {';', '\t', ',', '|'}) {
    if (text.find(delimiter) != nowhere) return delimiter;
  }
  return ' ';
}

std::vector<std::string> split(std::string_view line, char delimiter) {
  using Cells = std::vector<std::string>;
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
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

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

}  // namespace equipde::csv
