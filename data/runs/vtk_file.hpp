// The small VTKHDF file beside a run file, through which ParaView reads its frames.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "data/hdf5/growing_file.hpp"
#include "data/runs/run_header.hpp"

namespace equipde {

class VtkFile {
 public:
  /// Claims the name that goes with `run`. A file there that belongs to no run, and is not empty as a power
  /// cut can leave it, counts as existing output.
  VtkFile(const std::filesystem::path& run, bool overwrite, const std::vector<std::filesystem::path>& inputs);

  void publish(const RunHeader& header, std::size_t frame_count);
  void set_frame_count(std::size_t count);
  void remove() const { std::filesystem::remove(output_.path()); }

 private:
  std::string run_name_;
  OutputFile output_;
  std::optional<hdf5::GrowingFile> file_;
  std::optional<hdf5::Group> steps_;
};

}  // namespace equipde
