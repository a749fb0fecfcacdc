// The readers behind read_field, one per format. All throw InputError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "data/field_file.hpp"

namespace equipde {

/// 16384 x 16384 cells, which take 2 GiB.
inline constexpr std::size_t max_field_cells = std::size_t{1} << 28;

/// Refuses a shape that is not (ny, nx), is empty, or is past the limit.
void require_field_shape(std::span<const std::size_t> shape, const std::string& where);

void read_npy(const std::filesystem::path& path, FieldRows& rows);

/// The first row of numbers is the lowest y.
[[nodiscard]] Field read_csv(const std::filesystem::path& path);

/// Grey levels as stored, up to 255 or 65535. The top row of the picture is the highest y.
[[nodiscard]] Field read_png(const std::filesystem::path& path);

}  // namespace equipde
