// Where a run is written. One that replaces a file grows beside it, and takes its name only when complete.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "data/files/output_file.hpp"
#include "data/runs/vtk_file.hpp"

namespace equipde {

class RunDestination {
 public:
  /// Claims the files. With `resume` the output is the unfinished replacement of `path`, or else the run at
  /// `path`, if there is either. Throws InputError.
  RunDestination(const std::filesystem::path& path, bool overwrite, bool resume,
                 const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] OutputFile& output() { return written_->run; }
  [[nodiscard]] const OutputFile& output() const { return written_->run; }
  [[nodiscard]] VtkFile& vtk() { return written_->vtk; }

  /// Notes in a new run file what it replaces, by which a later command knows it.
  void mark(const hdf5::File& run) const;

  /// Once the run is complete and on the disk.
  void take_final_name(const RunHeader& header, std::size_t frame_count);

 private:
  struct Files {
    Files(OutputFile claimed, bool overwrite, const std::vector<std::filesystem::path>& inputs)
        : run(std::move(claimed)), vtk(run.path(), overwrite, inputs) {}

    OutputFile run;
    VtkFile vtk;
  };

  std::filesystem::path final_path_;  ///< With a link followed.
  std::optional<Files> replaced_;
  std::optional<Files> written_;
};

}  // namespace equipde
