#include "kernels/cuda/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

namespace equipde::cuda {
namespace {

constexpr int default_warps = 8;
/// Two such blocks fit a multiprocessor even if each thread takes all its 255 registers.
constexpr int heavy_warps = 4;
constexpr int unlimited_depth = 1 << 20;
/// Eight five-point levels or two 9x9 ones per pass: about where arithmetic takes over from memory traffic.
constexpr int default_halo = 8;
/// Fewer rows than this allow few levels, so the depth is then chosen for a multiprocessor's whole shared
/// memory.
constexpr int least_rows_for_two_blocks = 48;
/// A block that is alone waits for its loads, for about as long as it computes.
constexpr double lone_block_efficiency = 0.5;
constexpr int least_owned_rows = 16;
constexpr int spilled_owned_rows = 24;
/// The second-level cache's bandwidth against shared memory's, roughly.
constexpr double spilled_efficiency = 0.25;
constexpr int system_bytes_per_block = 1024;

int ceil_div(int a, int b) { return (a + b - 1) / b; }
int round_up(int a, int multiple) { return ceil_div(a, multiple) * multiple; }

int owned_columns(int cells_per_lane, int halo) {
  return warp_size * cells_per_lane - 2 * round_up(halo, cells_per_lane);
}

struct Problem {
  const SweeperSetup& setup;
  int reach;
  int buffers;
  const DeviceLimits& device;
  const TileShape& request;

  [[nodiscard]] int lane_bytes(int cells_per_lane) const {
    return cells_per_lane * cell_bytes(setup.precision);
  }
  [[nodiscard]] int row_bytes(int cells_per_lane) const {
    return buffers * warp_size * lane_bytes(cells_per_lane);
  }

  /// With two blocks on a multiprocessor, one computes while the other loads.
  [[nodiscard]] int rows_for_two_blocks(int cells_per_lane) const {
    return (device.shared_bytes - system_bytes_per_block) / 2 / row_bytes(cells_per_lane);
  }
  [[nodiscard]] bool fits_twice(const TileShape& shape) const {
    return shape.rows <= rows_for_two_blocks(shape.cells_per_lane);
  }

  [[nodiscard]] Tiling tiling(int cells_per_lane, int rows, int depth, bool resident) const {
    return {{cells_per_lane, rows, request.warps > 0 ? request.warps : default_warps},
            depth,
            resident,
            static_cast<std::size_t>(rows) * row_bytes(cells_per_lane)};
  }
};

std::optional<Tiling> resident_tiling(const Problem& problem, int cells_per_lane) {
  const int rows = problem.setup.grid.y.cells + 2 * problem.reach;
  if (problem.setup.depth > 0 || problem.request.rows > 0 ||
      problem.setup.grid.x.cells > owned_columns(cells_per_lane, problem.reach) ||
      rows > problem.device.shared_bytes / problem.row_bytes(cells_per_lane)) {
    return std::nullopt;
  }
  return problem.tiling(cells_per_lane, rows, unlimited_depth, true);
}

std::optional<Tiling> overlapped_tiling(const Problem& problem, int cells_per_lane) {
  const Grid& grid = problem.setup.grid;
  const int reach = problem.reach;
  const int row_bytes = problem.row_bytes(cells_per_lane);

  int rows = problem.rows_for_two_blocks(cells_per_lane);
  if (rows < least_rows_for_two_blocks || problem.request.rows > 0)
    rows = problem.device.shared_bytes / row_bytes;
  if (problem.request.rows > 0) rows = std::min(rows, problem.request.rows);

  int depth = problem.setup.depth;
  if (depth == 0)
    depth = reach == 0 ? unlimited_depth : std::max(1, std::min(default_halo, rows / 6) / reach);
  while (depth > 0 && (owned_columns(cells_per_lane, depth * reach) <= 0 || rows <= 2 * depth * reach))
    --depth;
  if (depth == 0) return std::nullopt;

  if (problem.request.rows == 0) {
    // Shorter tiles, if it takes that to occupy every multiprocessor.
    const int across = ceil_div(grid.x.cells, owned_columns(cells_per_lane, depth * reach));
    const int down = ceil_div(2 * problem.device.multiprocessors, across);
    const int owned = std::max(ceil_div(grid.y.cells, down), std::min(least_owned_rows, grid.y.cells));
    rows = std::min(rows, owned + 2 * depth * reach);
  }
  return problem.tiling(cells_per_lane, rows, depth, false);
}

/// Without shared memory there is no traffic to save, so a launch takes one level.
std::optional<Tiling> spilled_tiling(const Problem& problem, int cells_per_lane) {
  if (owned_columns(cells_per_lane, problem.reach) <= 0) return std::nullopt;
  const int owned = std::min(problem.setup.grid.y.cells, std::max(spilled_owned_rows, 2 * problem.reach));
  const int rows =
      problem.request.rows > 2 * problem.reach ? problem.request.rows : owned + 2 * problem.reach;
  Tiling tiling = problem.tiling(cells_per_lane, rows, 1, false);
  tiling.shape.spilled = true;
  return tiling;
}

/// The share of a level's work that is kept, times the share of warps that get a row, times a lane's
/// efficiency: wider lanes shuffle less per cell, until beyond 16 bytes their accesses collide in the banks.
double merit(const Problem& problem, const TileShape& shape, int halo) {
  const int columns = std::min(problem.setup.grid.x.cells, owned_columns(shape.cells_per_lane, halo));
  const int rows = shape.rows - 2 * halo;
  if (columns <= 0 || rows <= 0) return 0;
  const double kept = 1.0 * columns / (warp_size * shape.cells_per_lane) * rows / shape.rows;
  const double busy_warps = std::min(1.0, 1.0 * rows / shape.warps);
  const int bytes = problem.lane_bytes(shape.cells_per_lane);
  return kept * busy_warps * (bytes > 16 ? 0.5 : bytes / (bytes + 4.0)) *
         (shape.spilled ? spilled_efficiency : 1);
}

/// Lets two blocks share each multiprocessor, unless that wastes more on halos than it saves in waiting. The
/// depth stays, and with it the traffic with main memory.
Tiling shared_by_two_blocks(const Problem& problem, const Tiling& alone, std::span<const int> lane_widths,
                            bool is_light) {
  const Pass pass = lay_out_pass(problem.setup.grid, alone, problem.reach, alone.depth);
  if (pass.x.tiles * pass.y.tiles <= problem.device.multiprocessors) return alone;
  Tiling best = alone;
  if (!problem.fits_twice(alone.shape)) {
    double best_merit = lone_block_efficiency * merit(problem, alone.shape, pass.y.halo);
    for (const int cells_per_lane : lane_widths) {
      const int rows = std::min(alone.shape.rows, problem.rows_for_two_blocks(cells_per_lane));
      const Tiling half = problem.tiling(cells_per_lane, rows, alone.depth, false);
      if (const double own = merit(problem, half.shape, pass.y.halo); own > best_merit) {
        best = half;
        best_merit = own;
      }
    }
  }
  if (problem.fits_twice(best.shape) && !is_light && problem.request.warps == 0)
    best.shape.warps = heavy_warps;
  return best;
}

}  // namespace

Tiling choose_tiling(const SweeperSetup& setup, const TileNeeds& needs, const DeviceLimits& device,
                     const TileShape& request) {
  const int reach = needs.reach;
  const Problem problem{setup, reach, needs.buffers, device, request};
  std::optional<Tiling> best;
  const auto consider = [&](const std::optional<Tiling>& tiling) {
    if (tiling && (!best || merit(problem, tiling->shape, reach) > merit(problem, best->shape, reach)))
      best = tiling;
  };
  std::vector lane_widths{1, 2, 4};
  if (request.cells_per_lane > 0) lane_widths = {request.cells_per_lane};

  for (const int cells_per_lane : lane_widths) {
    if (request.spilled) break;
    if (const auto whole = resident_tiling(problem, cells_per_lane)) return *whole;
    consider(overlapped_tiling(problem, cells_per_lane));
  }
  if (best && request.rows > 0) return *best;
  for (const int cells_per_lane : lane_widths) consider(spilled_tiling(problem, cells_per_lane));
  if (!best) {
    throw std::runtime_error(fmt::format(
        "nested derivatives reach {} cells, farther than a GPU tile is wide; use --device cpu", reach));
  }
  return best->shape.spilled ? *best : shared_by_two_blocks(problem, *best, lane_widths, needs.is_light);
}

Pass lay_out_pass(const Grid& grid, const Tiling& tiling, int reach, int levels) {
  const int halo = tiling.resident ? reach : reach * levels;
  const auto cut = [](const GridAxis& axis, int owned, int before) {
    return PassAxis{axis.low, axis.cells, axis.periodic, ceil_div(axis.cells, owned), owned, before};
  };
  const TileShape& shape = tiling.shape;
  PassAxis y = cut(grid.y, shape.rows - 2 * halo, halo);
  y.first = grid.first_row;
  y.period = grid.row_period;
  return {.x = cut(grid.x, owned_columns(shape.cells_per_lane, halo), round_up(halo, shape.cells_per_lane)),
          .y = y,
          .spacing = grid.spacing,
          .pitch = plane_pitch(grid),
          .tile_rows = shape.rows,
          .resident = tiling.resident,
          .levels = levels};
}

int plane_pitch(const Grid& grid) { return round_up(grid.x.cells, 8); }

}  // namespace equipde::cuda
