#include "data/formats/csv_table.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <system_error>

namespace equipde {
namespace {

void write_cell(std::ostream& file, std::int64_t value) { file << value; }

void write_cell(std::ostream& file, double value) {
  if (std::isfinite(value)) file << fmt::to_string(value);
}

void write_cell(std::ostream& file, std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) {
    file << text;
  } else {
    file << std::quoted(text, '"', '"');
  }
}

}  // namespace

void write_csv(const std::filesystem::path& path, std::span<const CsvRow> rows) {
  std::ofstream file(path, std::ios::binary);
  for (const CsvRow& row : rows) {
    for (const CsvCell& cell : row) {
      std::visit([&](const auto& value) { write_cell(file, value); }, cell);
      file << (&cell == &row.back() ? '\n' : ',');
    }
  }
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write a CSV file");
}

}  // namespace equipde
