// Chooses the shape of the tiles and how many levels one launch takes.
#pragma once

#include <cstddef>

#include "kernels/cuda/pass.hpp"
#include "kernels/sweeper.hpp"

namespace equipde::cuda {

constexpr int cell_bytes(Precision precision) { return precision == Precision::f32 ? 4 : 8; }

struct DeviceLimits {
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most that one block can ask for.
};

/// What a program asks of a block.
struct TileNeeds {
  int reach = 0;
  int buffers = 0;
  bool is_light = true;  ///< Whether 128 registers for each thread will do, on lanes of up to 16 bytes.
};

/// Results do not depend on it. In a request, zero leaves the choice open.
struct TileShape {
  int cells_per_lane = 0;  ///< 1, 2 or 4. The tile is 32 times as wide.
  int rows = 0;            ///< Halos included.
  int warps = 0;
  bool spilled = false;  ///< The buffers are in global memory: slower, but any number fits.
};

struct Tiling {
  TileShape shape;
  int depth = 0;               ///< The most levels in one launch.
  bool resident = false;       ///< One tile holds the whole grid.
  std::size_t tile_bytes = 0;  ///< Of all its buffers.
};

/// The grid is resident if it fits and neither a
/// depth nor a number of rows is asked for. A depth that leaves a tile no cells of its own is lowered.
/// Tiles spill where shared memory would hold little but halo. Throws if the reach is wider than any tile.
[[nodiscard]] Tiling choose_tiling(const SweeperSetup& setup, const TileNeeds& needs,
                                   const DeviceLimits& device, const TileShape& request);

/// A pass of this many levels with its geometry filled in.
[[nodiscard]] Pass lay_out_pass(const Grid& grid, const Tiling& tiling, int reach, int levels);

/// Rows are padded so that each starts on a 32-byte sector, and a lane's cells never straddle two rows.
[[nodiscard]] int plane_pitch(const Grid& grid);

}  // namespace equipde::cuda
