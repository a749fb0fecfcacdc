#include "kernels/cpu/tiling.hpp"

#include <unistd.h>

#include <algorithm>

#include "kernels/cpu/memory.hpp"

namespace equipde::cpu {
namespace {

/// Wider rows amortize the cost of each kernel call; narrower ones fit more levels in cache.
constexpr int row_bytes = 4096;
/// The wavefront moves by enough rows to fill a third of an L1 cache, and by at least this many.
constexpr int least_chunk = 12;
constexpr int chunk_bytes = 12288;
constexpr std::size_t least_cells_per_thread = 6000;
constexpr int tallest_tile = 2048;
constexpr int deepest_sweep = 32;
/// A level keeps about three rows per cell of its reach, and all levels together should fit in a core's L2
/// cache.
constexpr int widest_margin = 32;

}  // namespace

Tiling::Tiling(const SweeperSetup& setup, int cell_bytes, int available_threads) {
  const Grid& grid = setup.grid;
  const int reach = std::max(setup.reach, 1);
  const int line = static_cast<int>(line_bytes) / cell_bytes;
  threads = static_cast<int>(
      std::clamp<std::size_t>(grid.cell_count() / least_cells_per_thread, 1, available_threads));

  int strips = divide_up(grid.x.cells, row_bytes / cell_bytes);
  int bands = divide_up(grid.y.cells, tallest_tile);
  while (strips * bands < 8 * threads && strips * bands % threads != 0) {
    ++(grid.y.cells / bands * 4 >= grid.x.cells / strips ? bands : strips);
  }
  max_columns = round_up(divide_up(grid.x.cells, strips), line);
  const int max_rows = divide_up(grid.y.cells, bands);
  for (int y = 0; y < grid.y.cells; y += max_rows) {
    for (int x = 0; x < grid.x.cells; x += max_columns) {
      tiles.push_back(
          {{x, std::min(x + max_columns, grid.x.cells)}, {y, std::min(y + max_rows, grid.y.cells)}});
    }
  }

  // Cells recomputed around a tile stay a small share of it. Walls need none.
  int margin = deepest_sweep * reach;
  if (strips > 1 || grid.x.periodic) margin = std::min({margin, widest_margin, max_columns / 16});
  if (bands > 1 || grid.y.periodic) margin = std::min({margin, widest_margin, max_rows / 16});
  depth = setup.depth > 0 ? setup.depth : std::max(margin / reach, 1);
  max_margin = depth * setup.reach;
  chunk = round_up(std::max(least_chunk, chunk_bytes / (max_columns * cell_bytes)), 4);
  const auto fitting =
      static_cast<int>(sysconf(_SC_LEVEL1_DCACHE_SIZE) / 3 / (max_columns * cell_bytes)) / 4 * 4;
  single_operation_chunk = fitting > 0 && reach == 1 ? std::min(chunk, fitting) : chunk;
}

}  // namespace equipde::cpu
