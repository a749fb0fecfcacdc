// How a grid is cut into tiles, and how many levels each pass over memory takes.
#pragma once

#include <vector>

#include "kernels/cpu/tile_runner.hpp"
#include "kernels/sweeper.hpp"

namespace equipde::cpu {

struct Tiling {
  Tiling(const SweeperSetup& setup, int cell_bytes, int available_threads);

  int threads;
  int depth;
  int max_margin;  ///< depth · reach
  int max_columns;
  int chunk;  ///< Rows by which a tile's wavefront moves.
  /// For levels of one small stencil: fewer rows, if that keeps those read and those written in the L1 cache.
  int single_operation_chunk;
  std::vector<Tile> tiles;
};

}  // namespace equipde::cpu
