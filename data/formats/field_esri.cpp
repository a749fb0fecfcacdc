// ESRI's ASCII grid: pairs of a keyword and a number, then the values from the north-west, wrapped anyhow.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "data/formats/csv_text.hpp"
#include "data/formats/stored_array.hpp"

namespace equipde {
namespace {

constexpr std::array keywords{"ncols",     "nrows",    "xllcorner", "xllcenter", "yllcorner",
                              "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};

std::vector<std::string> words_of(std::string_view line) {
  constexpr std::string_view separators = " \t;";
  std::vector<std::string> words;
  for (std::size_t at = line.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(separators, at);
    words.emplace_back(line.substr(at, end - at));
    at = line.find_first_not_of(separators, end);
  }
  return words;
}

class EsriReader {
 public:
  explicit EsriReader(const std::filesystem::path& path) : sheet_(path) {
    for (const csv::Line& line : sheet_.comments()) read_entry(line);
    for (const csv::Line& line : sheet_.rows()) {
      if (read_entry(line)) continue;
      if (!header_.empty()) break;  // Anything before the header is a title.
    }
    rows_ = {std::ranges::upper_bound(sheet_.rows(), last_entry_, {}, &csv::Line::number),
             sheet_.rows().end()};
  }

  std::unique_ptr<StoredArray> read() {
    const std::array shape{count("nrows"), count("ncols")};
    require_field_shape(shape, sheet_.file());
    const double missing = header_.contains("nodata_value") ? entry("nodata_value") : -9999;
    Field cells;
    for (const csv::Line& line : rows_) {
      const std::vector<std::string> words = words_of(line.text);
      for (std::size_t column = 0; column < words.size(); ++column) {
        const double value = sheet_.number(words[column], line, column);
        // The header may give the mark with more digits than the values have.
        cells.values.push_back(static_cast<float>(value) == static_cast<float>(missing) ? NAN : value);
      }
    }
    if (cells.values.size() != shape[0] * shape[1]) {
      throw InputError(sheet_.file(),
                       fmt::format("the ESRI grid has {} values, but nrows = {} and ncols = {}",
                                   cells.values.size(), shape[0], shape[1]));
    }
    cells.ny = static_cast<int>(shape[0]);
    cells.nx = static_cast<int>(shape[1]);
    std::array axes{labels("y", shape[0]), labels("x", shape[1])};
    std::ranges::reverse(axes[0].coordinates);
    return std::make_unique<MemoryArray>(std::move(cells), std::move(axes));
  }

 private:
  bool read_entry(const csv::Line& line) {
    std::vector<std::string> words = words_of(line.text);
    if (words.size() != 2) return false;
    std::ranges::transform(words[0], words[0].begin(), [](unsigned char c) { return std::tolower(c); });
    if (std::ranges::count(keywords, words[0]) == 0) return false;
    header_[words[0]] = sheet_.number(words[1], line, 1);
    last_entry_ = std::max(last_entry_, line.number);
    return true;
  }

  [[nodiscard]] double entry(const std::string& keyword) const {
    if (header_.contains(keyword)) return header_.at(keyword);
    throw InputError(sheet_.file(),
                     fmt::format("the ESRI grid's header lacks \"{}\", a space and a number", keyword));
  }

  [[nodiscard]] std::size_t count(const std::string& keyword) const {
    const double value = entry(keyword);
    if (!(value >= 1 && value <= max_field_cells) || value != std::floor(value))
      throw InputError(sheet_.file(), fmt::format("{} is {}, which is no count of cells", keyword, value));
    return static_cast<std::size_t>(value);
  }

  [[nodiscard]] AxisLabels labels(const std::string& axis, std::size_t cells) const {
    const double spacing = entry(header_.contains("d" + axis) ? "d" + axis : "cellsize");
    const double first = header_.contains(axis + "llcenter") ? entry(axis + "llcenter")
                                                             : entry(axis + "llcorner") + spacing / 2;
    AxisLabels labels{axis, std::vector<double>(cells)};
    for (std::size_t i = 0; i < cells; ++i) labels.coordinates[i] = first + i * spacing;
    return labels;
  }

  csv::Sheet sheet_;
  std::map<std::string, double> header_;
  std::size_t last_entry_ = 0;  ///< Its line.
  std::span<const csv::Line> rows_;
};

}  // namespace

std::unique_ptr<StoredArray> open_esri(const FieldSource& source) { return EsriReader(source.file).read(); }

}  // namespace equipde
