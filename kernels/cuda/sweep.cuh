// The temporally blocked sweep: load a tile with its halo, take several levels in shared memory, store it.
#pragma once

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/pass.hpp"
#include "kernels/cuda/shared_memory.cuh"
#include "kernels/cuda/tile.cuh"

namespace equipde::cuda {

/// Unrolling by a window's height turns its sliding into a renaming of registers.
template <int unroll, class Visit>
__device__ __forceinline__ void for_each_row(Band band, const Visit& visit) {
  for (int row = band.first;;) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      visit(row);
      if (++row == band.end) return;
    }
  }
}

/// `Step` is generated from a program by `sweep_source`. Entry s of `buffers` holds slot s; the rest are
/// spare.
template <class Step>
__device__ __forceinline__ void run_pass(const Pass& pass) {
  using Real = Step::Real;
  const typename Step::StepTile tile(pass);

  int buffers[Step::buffer_count];
#pragma unroll
  for (int i = 0; i < Step::buffer_count; ++i) buffers[i] = tile.buffer_start(i);

#pragma unroll
  for (int slot = 0; slot < Step::slot_count; ++slot) {
    if (pass.inputs[slot] != nullptr) tile.load(buffers[slot], static_cast<const Real*>(pass.inputs[slot]));
  }
  finish_copies();

  for (int level = 0; level < pass.levels; ++level) {
    if constexpr (Step::slots_with_ghosts != 0) {
      if (tile.has_ghosts()) {
        const Real* ghosts = static_cast<const Real*>(pass.ghosts) + pass.ghost_starts[level];
#pragma unroll
        for (int slot = 0; slot < Step::slot_count; ++slot) {
          if ((Step::slots_with_ghosts >> slot & 1) == 0) continue;
          tile.fill_ghosts(buffers[slot], ghosts + slot * pass.ghost_layout.size());
        }
        __syncthreads();
      }
    }
    const int levels_left = pass.levels - 1 - level;
    Step::advance(tile, buffers, static_cast<const Real*>(pass.scalars) + level * Step::scalar_count,
                  levels_left, levels_left == 0 ? pass.extents : nullptr);
  }

#pragma unroll
  for (int slot = 0; slot < Step::slot_count; ++slot) {
    if (pass.outputs[slot] != nullptr) tile.store(buffers[slot], static_cast<Real*>(pass.outputs[slot]));
  }
}

}  // namespace equipde::cuda
