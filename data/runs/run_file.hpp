// The HDF5 file that a run is saved in. netCDF readers open it too, and it is valid at every moment.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "data/hdf5/growing_file.hpp"
#include "data/runs/checkpoint_slots.hpp"
#include "data/runs/run_destination.hpp"
#include "data/runs/run_digest.hpp"
#include "data/runs/run_header.hpp"
#include "data/runs/run_store.hpp"

namespace equipde {

/// Whether the file's own layout uses `name`, so that no field can have it.
[[nodiscard]] bool is_reserved_in_run_file(std::string_view name);

/// What an earlier command left in the file.
struct SavedRun {
  NamedLines settings;
  /// The schedule as far as it binds: the frames that are saved, and the one that the run was working on.
  std::vector<double> schedule;
  std::size_t frame_count = 0;  ///< With the initial one.
  double frame_time = -1;       ///< Of the last frame.
  double sample_time = -1;
  std::optional<Checkpoint> checkpoint;  ///< Its rows can be read until the next is saved.
};

/// Writing throws WriteError.
class RunFile final : public RunStore {
 public:
  /// See `RunDestination`. A run that is resumed is verified whole. Throws InputError.
  RunFile(const std::filesystem::path& path, bool overwrite, bool resume,
          const std::vector<std::filesystem::path>& inputs = {});

  /// Where the run is until it is complete.
  [[nodiscard]] const std::filesystem::path& path() const { return destination_.output().path(); }

  /// None unless it resumes.
  [[nodiscard]] const std::optional<SavedRun>& saved() const { return saved_; }

  /// Throws InputError unless so many more frames fit on the disk.
  void require_space(std::size_t frames, double bytes_per_frame) const;

  /// Nothing is written before this, which publishes a new file at once, so that it can be watched. A resumed
  /// one takes the header's schedule and case text.
  void start(const RunHeader& header);

  void append_sample(double time, std::span<const double> values) override;
  void append_frame(double time, const RowSource& rows) override;
  /// Commits, as often as costs little.
  void keep_up() override;
  [[nodiscard]] bool keeps_checkpoints() const override { return true; }
  void save_checkpoint(const Checkpoint& checkpoint) override;
  void set_status(RunStatus status) override;

  /// Lists the frames and samples so far in the file. From the first on, a power cut leaves the file valid.
  void commit();

 private:
  using Clock = std::chrono::steady_clock;

  struct List {
    hdf5::Dataset dataset;
    std::vector<double> pending;
  };

  void open(const std::vector<std::string>& fields, const std::vector<std::string>& series);
  void load();
  void reschedule();
  void protect();
  void write_lists();
  void show_pending();
  void write_status(RunStatus status);
  [[nodiscard]] bool is_complete();
  [[nodiscard]] std::size_t frame_count() const { return time_->dataset.length() + time_->pending.size(); }

  RunDestination destination_;
  RunHeader header_;
  std::optional<hdf5::GrowingFile> file_;
  std::optional<List> time_;
  std::vector<hdf5::Dataset> fields_;
  std::vector<List> series_;  ///< The first is their scale, t.
  std::optional<CheckpointSlots> slots_;
  std::optional<RunDigest> digest_;
  std::optional<SavedRun> saved_;
  bool is_protected_ = false;
  Clock::time_point next_commit_;
};

}  // namespace equipde
