// A run's results in memory.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "data/runs/run_store.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

struct FieldFrames {
  std::string name;
  /// Contiguous [times, y, x] in the run's precision; NaN outside the domain.
  std::variant<std::shared_ptr<double[]>, std::shared_ptr<float[]>> values;  // NOLINT(*-avoid-c-arrays)
};

struct Series {
  std::string name;
  std::vector<double> values;
};

/// What a run file holds.
struct RunData {
  std::vector<double> times;  ///< Of the frames, from the initial one on.
  std::vector<double> y;      ///< Cell centres.
  std::vector<double> x;
  std::vector<FieldFrames> fields;
  std::vector<double> series_times;
  std::vector<Series> series;
};

[[nodiscard]] std::vector<double> cell_centres(const Grid& grid, Axis axis);

[[nodiscard]] double bytes_per_frame(const Case& problem);

/// Fills `data` in place.
class MemoryRun final : public RunStore {
 public:
  /// Throws InputError if the case's frames cannot fit.
  MemoryRun(const Case& problem, RunData& data);

  void append_sample(double time, std::span<const double> values) override;
  void append_frame(double time, const RowSource& rows) override;
  [[nodiscard]] bool keeps_checkpoints() const override { return false; }
  void save_checkpoint(const Checkpoint& /*checkpoint*/) override {}
  void set_status(RunStatus /*status*/) override {}

 private:
  RunData& data_;
};

}  // namespace equipde
