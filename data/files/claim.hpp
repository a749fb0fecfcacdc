// Keeps two commands from writing one file, without shutting out its readers.
#pragma once

#include <filesystem>

#include "data/error.hpp"
#include "data/files/unfinished.hpp"

namespace equipde {

/// A lock on a hidden file beside `target`, which ends with its process however that ends. On NFS, an
/// exclusive lock on the target itself would conflict with the shared one that HDF5's readers take.
class Claim {
 public:
  /// Throws InputError, with `where` as the place, if another command has it or the folder cannot be written.
  Claim(const std::filesystem::path& target, const std::string& where);
  Claim(Claim&& other) noexcept;
  Claim& operator=(Claim&&) = delete;
  ~Claim();

 private:
  std::filesystem::path path_;
  int descriptor_;
  Unfinished unfinished_;
};

/// Marks an open file as being written, under whatever name it gets. The mark is a shared lock.
void mark_as_being_written(int descriptor);

/// Throws InputError if the file has that mark.
void require_no_writer(const std::filesystem::path& file, const std::string& where);

/// For the failure in errno.
[[nodiscard]] InputError unwritable(const std::string& where);

}  // namespace equipde
