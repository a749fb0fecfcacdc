// Where a run's results go. All that the solver saves passes through here, in bands of rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/runs/checkpoint.hpp"

namespace equipde {

/// Bands are nearly equal, and of 65,536 cells at most unless a row is longer.
[[nodiscard]] inline std::size_t rows_per_band(std::size_t nx, std::size_t ny) {
  constexpr std::size_t most_cells = 1 << 16;
  const std::size_t most_rows = std::max<std::size_t>(most_cells / nx, 1);
  const std::size_t bands = std::max<std::size_t>((ny + most_rows - 1) / most_rows, 1);
  return (ny + bands - 1) / bands;
}

/// Calls `visit(first_row, values)` on bands that cover a plane, with room for their values.
template <class Visit>
void for_each_band(std::size_t nx, std::size_t ny, const Visit& visit) {
  const std::size_t band_rows = rows_per_band(nx, ny);
  std::vector<double> band(band_rows * nx);
  for (std::size_t row = 0; row < ny; row += band_rows) {
    visit(static_cast<int>(row), std::span(band.data(), std::min(band_rows, ny - row) * nx));
  }
}

enum class RunStatus : std::uint8_t { running, complete, interrupted, diverged };

class RunStore {
 public:
  virtual ~RunStore() = default;

  /// One value for each series.
  virtual void append_sample(double time, std::span<const double> values) = 0;
  virtual void append_frame(double time, const RowSource& rows) = 0;

  /// To be called often. Samples and frames may wait for it, or for a checkpoint or a status.
  virtual void keep_up() {}

  /// Each replaces the previous one.
  [[nodiscard]] virtual bool keeps_checkpoints() const = 0;
  virtual void save_checkpoint(const Checkpoint& checkpoint) = 0;
  virtual void set_status(RunStatus status) = 0;
};

}  // namespace equipde
