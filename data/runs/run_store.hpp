// Where a run's results go. All that the solver saves passes through here, in bands of rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/runs/checkpoint.hpp"

namespace equipde {

/// Calls `visit(first_row, values)` on bands that cover a plane, with room for their values.
template <class Visit>
void for_each_band(std::size_t nx, std::size_t ny, const Visit& visit) {
  constexpr std::size_t band_cells = 1 << 16;
  const std::size_t band_rows = std::min(std::max<std::size_t>(band_cells / nx, 1), ny);
  std::vector<double> band(band_rows * nx);
  for (std::size_t row = 0; row < ny; row += band_rows) {
    visit(static_cast<int>(row), std::span(band.data(), std::min(band_rows, ny - row) * nx));
  }
}

enum class RunStatus : std::uint8_t { running, complete, interrupted, diverged };

class RunStore {
 public:
  virtual ~RunStore() = default;

  /// One value for each series. They are kept with the next frame, checkpoint or status.
  virtual void append_sample(double time, std::span<const double> values) = 0;
  virtual void append_frame(double time, const RowSource& rows) = 0;

  /// Each replaces the previous one.
  [[nodiscard]] virtual bool keeps_checkpoints() const = 0;
  virtual void save_checkpoint(const Checkpoint& checkpoint) = 0;
  virtual void set_status(RunStatus status) = 0;
};

}  // namespace equipde
