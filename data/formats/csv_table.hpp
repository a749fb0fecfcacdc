// Writes a table of results as CSV.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace equipde {

/// A number that is not finite is left empty.
using CsvCell = std::variant<std::string, std::int64_t, double>;
using CsvRow = std::vector<CsvCell>;

/// Text that a spreadsheet would take for a formula gets a leading apostrophe. Throws std::runtime_error.
void write_csv(const std::filesystem::path& path, std::span<const CsvRow> rows);

}  // namespace equipde
