// The HDF5 file that a run's frames are saved in, laid out so that netCDF readers open it too.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/hdf5.hpp"
#include "data/output_file.hpp"
#include "data/run_store.hpp"

namespace equipde {

inline constexpr int run_format_version = 1;

/// Whether the file's own layout uses `name`, so that no field can have it.
[[nodiscard]] bool is_reserved_in_run_file(std::string_view name);

struct RunHeader {
  std::vector<double> x;  ///< Cell centres.
  std::vector<double> y;
  std::vector<std::string> fields;
  std::vector<std::string> series;
  hdf5::Storage storage = hdf5::Storage::f64;
  std::string case_text;
  std::string operator_identity;
  std::int64_t seed = 0;
};

class RunFile final : public RunStore {
 public:
  /// Publishes the file at once, with no frames, so that it can be watched and outlives a killed run.
  RunFile(OutputFile output, const RunHeader& header);

  /// One value for each series. They reach the file with the next frame or status.
  void append_sample(double time, std::span<const double> values) override;

  /// Takes the rows in small bands. `/time` grows only once the frame is in the file.
  void append_frame(double time, const RowSource& rows) override;

  void set_status(RunStatus status) override;
  void save_checkpoint(const Checkpoint& /*checkpoint*/, const RowSource& /*rows*/) override {}

 private:
  struct Series {
    hdf5::Dataset dataset;
    std::vector<double> pending;
  };

  void write_samples();

  OutputFile output_;
  hdf5::File file_;
  hdf5::Dataset time_;
  std::vector<Series> series_;  ///< The first is their scale, t.
  std::vector<hdf5::Dataset> fields_;
  std::size_t nx_;
  std::size_t ny_;
  std::size_t frame_count_ = 0;
};

}  // namespace equipde
