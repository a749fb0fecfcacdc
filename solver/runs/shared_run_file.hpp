// A run file that several processes share. The leader alone has it open, and the others send their rows when
// it asks.
#pragma once

#include <optional>

#include "data/runs/run_file.hpp"
#include "solver/devices/communicator.hpp"

namespace equipde {

/// As `RunFile`. Every process makes every call, and the row sources that it is given are collective. Only
/// the leader can read the saved checkpoint's rows.
class SharedRunFile final : public RunStore {
 public:
  SharedRunFile(Communicator& processes, const std::filesystem::path& path, bool overwrite, bool resume,
                const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::optional<SavedRun>& saved() const { return saved_; }

  /// Only the leader, whose messages are the ones shown, knows if it is not the path that was given.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void require_space(std::size_t frames, double bytes_per_frame) const;
  void start(const RunHeader& header);

  void append_sample(double time, std::span<const double> values) override;
  void append_frame(double time, const RowSource& rows) override;
  void keep_up() override;
  [[nodiscard]] bool keeps_checkpoints() const override { return true; }
  void save_checkpoint(const Checkpoint& checkpoint) override;
  void set_status(RunStatus status) override;

 private:
  /// Runs `write` on the leader, while the others serve the rows that it asks for.
  void with_rows(const RowSource& rows, const std::function<void(const RowSource&)>& write);

  Communicator& processes_;
  std::filesystem::path path_;
  std::optional<RunFile> file_;
  std::optional<SavedRun> saved_;
};

}  // namespace equipde
