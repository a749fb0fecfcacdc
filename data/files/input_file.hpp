// The first step of reading any file that the user names.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace equipde {

/// Throws InputError unless `path` is a regular file that can be read.
void require_readable(const std::filesystem::path& path);

/// The whole file. Throws InputError if it cannot be read or is longer than `max_bytes`.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace equipde
