#include "data/files/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "data/error.hpp"
#include "data/files/input_file.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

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

  claim_.emplace(target_, where);
  require_replaceable();  // A rival may have published since the first look.

  // The name is fixed, so what a killed command left is reused.
  staging_ = target_.parent_path() /
             fmt::format(".{}.partial{}", target_.stem().string(), target_.extension().string());
  open_for_writing(staging_, O_CREAT | O_TRUNC | O_NOFOLLOW);
  unfinished_ = Unfinished(staging_);
}

OutputFile OutputFile::existing(fs::path path, const std::vector<fs::path>& inputs) {
  require_no_input(path, inputs);
  require_readable(path);
  OutputFile output;
  output.path_ = std::move(path);
  output.target_ = fs::canonical(output.path_);
  output.published_ = true;
  output.claim_.emplace(output.target_, output.path_);
  require_no_writer(output.target_, output.path_);
  output.open_for_writing(output.target_, 0);
  return output;
}

void OutputFile::open_for_writing(const fs::path& file, int flags) {
  descriptor_ = open(file.c_str(), O_RDWR | O_CLOEXEC | flags, 0666);
  if (descriptor_ < 0) throw unwritable(path_);
  mark_as_being_written(descriptor_);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      target_(std::move(other.target_)),
      claim_(std::move(other.claim_)),
      staging_(std::move(other.staging_)),
      unfinished_(std::move(other.unfinished_)),
      overwrite_(other.overwrite_),
      published_(other.published_),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  if (!published_) unlink(staging_.c_str());
  close(descriptor_);
}

void OutputFile::publish(Sync sync) {
  if (sync == Sync::yes) force_to_disk();
  require_replaceable();
  fs::rename(staging_, target_);
  unfinished_ = {};
  published_ = true;
}

void OutputFile::replace_with(const OutputFile& other) {
  require_replaceable();
  fs::rename(other.target_, target_);
}

void OutputFile::sync() const {
  force_to_disk();
  if (const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);  // Not every file system can.
    close(folder);
  }
}

void OutputFile::force_to_disk() const {
  if (fdatasync(descriptor_) != 0)
    throw WriteError(path_.string() + ": cannot write: " + std::generic_category().message(errno));
}

void OutputFile::require_replaceable() const {
  std::error_code error;
  const fs::file_status status = fs::status(target_, error);
  if (!fs::exists(status)) return;
  const std::string where = path_.string();
  if (fs::is_directory(status)) throw InputError(where, "this is a folder; name a file to write");
  if (!fs::is_regular_file(status)) throw InputError(where, "not a regular file; name a file to write");
  require_no_writer(target_, where);
  if (!overwrite_) throw InputError(where, "already exists; choose another name, or add --overwrite");
}

}  // namespace equipde
