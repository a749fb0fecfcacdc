// A run file that a team shares. The leader alone has it open, and the others send their rows when it asks.
#pragma once

#include <optional>

#include "data/run_file.hpp"
#include "solver/team.hpp"

namespace equipde {

/// As `RunFile`. Every member makes every call, except to read a checkpoint, and row sources are collective.
class TeamRunFile final : public RunStore {
 public:
  TeamRunFile(Team& team, const std::filesystem::path& path, bool overwrite, bool resume,
              const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::optional<SavedRun>& saved() const { return saved_; }
  void read_checkpoint_rows(int plane, int first_row, std::span<double> values) const {
    file_->read_checkpoint_rows(plane, first_row, values);
  }

  void require_space(std::size_t frames, double bytes_per_frame) const;
  void start(const RunHeader& header);

  void append_sample(double time, std::span<const double> values) override;
  void append_frame(double time, const RowSource& rows) override;
  [[nodiscard]] bool keeps_checkpoints() const override { return true; }
  void save_checkpoint(const Checkpoint& checkpoint, const RowSource& rows) override;
  void set_status(RunStatus status) override;

 private:
  /// Runs `write` on the leader, while the others serve the rows that it asks for.
  void with_rows(const RowSource& rows, const std::function<void(const RowSource&)>& write);

  Team& team_;
  std::optional<RunFile> file_;
  std::optional<SavedRun> saved_;
};

}  // namespace equipde
