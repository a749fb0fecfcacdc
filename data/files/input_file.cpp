#include "data/files/input_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "data/error.hpp"

namespace equipde {

void require_readable(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(path.string(),
                     errno == ENOENT ? "no such file" : std::generic_category().message(errno));
  }
  if (std::filesystem::is_directory(path)) throw InputError(path.string(), "this is a folder, not a file");
  if (!std::filesystem::is_regular_file(path)) throw InputError(path.string(), "not a regular file");
}

std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  require_readable(path);
  const std::size_t size = std::filesystem::file_size(path);
  if (size > max_bytes) {
    throw InputError(path.string(), fmt::format("the file has {} bytes; the limit is {}", size, max_bytes));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError(path.string(), "cannot read the file");
  }
  return bytes;
}

}  // namespace equipde
