#include "data/files/claim.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace equipde {
namespace {

namespace fs = std::filesystem;

InputError taken(const std::string& where) {
  return {where, "another command is writing this file; choose another name"};
}

/// One byte, which tells these locks from a reader's, since that covers the whole file.
struct flock first_byte(decltype(flock::l_type) kind) {
  return {.l_type = kind, .l_whence = SEEK_SET, .l_len = 1};
}

/// False only if somebody else holds the lock: a file system without locks can still be written to.
bool try_lock(int descriptor, decltype(flock::l_type) kind) {
  struct flock lock = first_byte(kind);
  return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool is_file_at(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

}  // namespace

Claim::Claim(const fs::path& target, const std::string& where)
    : path_(target.parent_path() / ("." + target.filename().string() + ".lock")),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw unwritable(where);
  if (!try_lock(descriptor_, F_WRLCK) || !is_file_at(descriptor_, path_)) {
    close(descriptor_);
    throw taken(where);
  }
  unfinished_ = Unfinished(path_);
}

Claim::Claim(Claim&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      unfinished_(std::move(other.unfinished_)) {}

Claim::~Claim() {
  if (descriptor_ < 0) return;
  unfinished_ = {};
  unlink(path_.c_str());
  close(descriptor_);
}

void mark_as_being_written(int descriptor) { try_lock(descriptor, F_RDLCK); }

void require_no_writer(const fs::path& file, const std::string& where) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  struct flock lock = first_byte(F_WRLCK);
  const bool is_marked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
                         (lock.l_type == F_WRLCK || lock.l_len == 1);
  close(descriptor);
  if (is_marked) throw taken(where);
}

InputError unwritable(const std::string& where) {
  return {where, "cannot write here: " + std::generic_category().message(errno)};
}

}  // namespace equipde
