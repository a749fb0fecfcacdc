#include "data/runs/run_destination.hpp"

#include <fmt/format.h>

#include "data/error.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr const char* mark_name = "replaces";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path followed(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored) && is_there(path) ? fs::canonical(path) : path;
}

bool is_replacement(const fs::path& file, const fs::path& of) try {
  return is_there(file) && hdf5::File::open(file).group("checkpoint").text(mark_name) == of.filename();
} catch (const InputError&) {
  return false;
} catch (const hdf5::Error&) {
  return false;
}

}  // namespace

RunDestination::RunDestination(const fs::path& path, bool overwrite, bool resume,
                               const std::vector<fs::path>& inputs)
    : final_path_(followed(path)) {
  const fs::path beside = fs::path(final_path_).replace_extension(".unfinished") += final_path_.extension();
  const bool is_under_way = is_replacement(beside, final_path_);
  if (!is_under_way && (resume || !overwrite || !is_there(path))) {
    written_.emplace(
        resume && is_there(path) ? OutputFile::existing(path, inputs) : OutputFile(path, overwrite, inputs),
        overwrite, inputs);
    return;
  }

  replaced_.emplace(OutputFile(path, true, inputs), true, inputs);
  if (!resume && !overwrite) {
    throw InputError(path.string(),
                     fmt::format("{} is an unfinished run for this output; add --resume to go on with "
                                 "it, or --overwrite to start again",
                                 beside.string()));
  }
  if (!is_under_way && is_there(beside)) {
    throw InputError(beside.string(),
                     fmt::format("the run that replaces {} needs this name until it is complete; move "
                                 "this file away",
                                 path.string()));
  }
  written_.emplace(resume ? OutputFile::existing(beside, inputs) : OutputFile(beside, is_under_way, inputs),
                   false, inputs);
}

void RunDestination::mark(const hdf5::File& run) const {
  if (replaced_) run.group("checkpoint").set_attribute(mark_name, final_path_.filename().string());
}

void RunDestination::take_final_name(const RunHeader& header, std::size_t frame_count) {
  if (!replaced_) return;
  written_->vtk.remove();
  replaced_->run.replace_with(written_->run);
  replaced_->vtk.publish(header, frame_count);
}

}  // namespace equipde
