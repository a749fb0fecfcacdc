// Reads a curve from two columns of a CSV file, as people save it.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace equipde {

using CsvColumn = std::variant<std::string, int>;  ///< A heading, or a number counted from 1.

/// From one to a million points, all finite, in the file's order. A column may be left out if the file has
/// only two. ISO 8601 dates in x become seconds since the first. Throws InputError.
[[nodiscard]] std::vector<std::array<double, 2>> read_csv_points(const std::filesystem::path& path,
                                                                 const std::optional<CsvColumn>& x,
                                                                 const std::optional<CsvColumn>& y);

}  // namespace equipde
