#include "data/files/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "data/error.hpp"
#include "data/files/input_file.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view claimed_message = "another command is writing this file; choose another name";

// A claim is an open-file-description lock. It follows the file through a rename, ends with its process
// however that ends, and does not hinder HDF5 readers, which use flock.
struct flock whole_file_lock() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

/// False only if somebody else holds the lock: a file system without locks can still be written to.
bool try_lock(int descriptor) {
  auto lock = whole_file_lock();
  return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool is_claimed(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  auto lock = whole_file_lock();
  const bool claimed = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return claimed;
}

bool is_file_at(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

void require_no_input(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code missing;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, output, missing)) {
      throw InputError(output.string(), "the output is also an input; choose another name");
    }
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path, bool overwrite, const std::vector<fs::path>& inputs)
    : path_(std::move(path)), overwrite_(overwrite) {
  if (path_.empty()) throw InputError("the output's name is empty");
  const std::string where = path_.string();
  std::error_code error;
  require_no_input(path_, inputs);
  target_ = fs::weakly_canonical(fs::absolute(path_), error);
  if (error) throw InputError(where, error.message());
  require_replaceable();
  if (!fs::is_directory(target_.parent_path(), error)) {
    throw InputError(where,
                     fmt::format("there is no folder {}; create it first", target_.parent_path().string()));
  }

  // The name is fixed, so rivals meet at one lock, and what a killed command left is reused.
  staging_ = target_.parent_path() /
             fmt::format(".{}.partial{}", target_.stem().string(), target_.extension().string());
  lock(staging_, O_CREAT | O_NOFOLLOW);
  try {
    unfinished_ = Unfinished(staging_);
    require_replaceable();  // A rival may have published since the first look.
    fs::resize_file(staging_, 0);
  } catch (...) {
    release();
    throw;
  }
}

OutputFile OutputFile::existing(fs::path path, const std::vector<fs::path>& inputs) {
  require_no_input(path, inputs);
  require_readable(path);
  OutputFile output;
  output.path_ = std::move(path);
  output.published_ = true;
  output.lock(output.path_, 0);
  return output;
}

void OutputFile::lock(const fs::path& file, int flags) {
  descriptor_ = open(file.c_str(), O_RDWR | O_CLOEXEC | flags, 0666);
  if (descriptor_ < 0) {
    throw InputError(path_.string(), "cannot write here: " + std::generic_category().message(errno));
  }
  if (!try_lock(descriptor_) || !is_file_at(descriptor_, file)) {
    close(std::exchange(descriptor_, -1));
    throw InputError(path_.string(), claimed_message);
  }
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      staging_(std::move(other.staging_)),
      unfinished_(std::move(other.unfinished_)),
      overwrite_(other.overwrite_),
      published_(other.published_),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

OutputFile::~OutputFile() { release(); }

void OutputFile::publish(Sync sync) {
  if (sync == Sync::yes && fdatasync(descriptor_) != 0) {
    throw std::system_error(errno, std::generic_category(), path_.string() + ": cannot write");
  }
  require_replaceable();
  fs::rename(staging_, target_);
  unfinished_ = {};
  published_ = true;
}

void OutputFile::require_replaceable() const {
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  if (!fs::exists(status)) return;
  const std::string where = path_.string();
  if (fs::is_directory(status)) throw InputError(where, "this is a folder; name a file to write");
  if (!fs::is_regular_file(status)) throw InputError(where, "not a regular file; name a file to write");
  if (is_claimed(target_)) throw InputError(where, claimed_message);
  if (!overwrite_) throw InputError(where, "already exists; choose another name, or add --overwrite");
}

void OutputFile::release() noexcept {
  if (descriptor_ < 0) return;
  if (!published_) unlink(staging_.c_str());
  unfinished_ = {};
  close(std::exchange(descriptor_, -1));
}

}  // namespace equipde
