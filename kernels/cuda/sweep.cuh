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

/// `buffers[index]`. Indexing at run time sends an array to local memory, which only a long one deserves.
template <int count>
__device__ __forceinline__ int pick(const int (&buffers)[count], int index) {
  constexpr int most_in_registers = 16;
  if constexpr (count > most_in_registers) return buffers[index];
  int picked = buffers[0];
#pragma unroll
  for (int i = 1; i < count; ++i) picked = i == index ? buffers[i] : picked;
  return picked;
}

template <class Step>
__device__ __forceinline__ void fill_ghosts(const Pass& pass, const typename Step::StepTile& tile,
                                            const int (&buffers)[Step::buffer_count], int level) {
  using Real = Step::Real;
  const Real* ghosts = static_cast<const Real*>(pass.ghosts) + pass.per_level[level].ghost_start;
#pragma unroll 1
  for (int slot = 0; slot < Step::ghosts_end; ++slot, ghosts += pass.ghost_layout.size()) {
    if (!Step::has_ghosts(slot)) continue;
    const auto respond = [slot](int side, const WallCell<Real>& wall) {
      return Step::response(4 * slot + side, wall);
    };
    tile.template fill_ghosts<Step::responding_sides>(pick(buffers, slot), ghosts, respond);
  }
  __syncthreads();
}

/// `Step` is generated from a program by `sweep_source`. Entry s of `buffers` holds slot s; the given planes
/// come next, and the rest are spare. Loops over slots are not unrolled, which keeps compiling quick.
template <class Step>
__device__ __forceinline__ void run_tile(const Pass& pass, const typename Step::Planes& planes,
                                         const typename Step::StepTile& tile) {
  using Real = Step::Real;
  constexpr int loaded_count = Step::slot_count + Step::given_count;

#pragma unroll 1
  for (int i = 0; i < loaded_count; ++i) {
    if (planes.at[i] == nullptr) continue;
    tile.load(tile.buffer_start(i), static_cast<const Real*>(planes.at[i]),
              Step::given_count > 0 && i >= Step::slot_count);
  }
  finish_copies();

  int buffers[Step::buffer_count];
#pragma unroll
  for (int i = 0; i < Step::buffer_count; ++i) buffers[i] = tile.buffer_start(i);

  for (int level = 0; level < pass.levels; ++level) {
    if constexpr (Step::ghosts_end > 0) {
      if (tile.has_ghosts()) fill_ghosts<Step>(pass, tile, buffers, level);
    }
    const int levels_left = pass.levels - 1 - level;
    Step::advance(tile, buffers, static_cast<const Real*>(pass.scalars) + level * Step::scalar_count,
                  pass.per_level[level].random_key, levels_left, levels_left == 0 ? pass.extents : nullptr);
  }

#pragma unroll 1
  for (int slot = 0; slot < Step::slot_count; ++slot) {
    if (void* plane = planes.at[loaded_count + slot])
      tile.store(pick(buffers, slot), static_cast<Real*>(plane));
  }
}

/// One block per tile, except that blocks whose buffers are in the workspace take tile after tile.
template <class Step>
__device__ __forceinline__ void run_pass(const Pass& pass, const typename Step::Planes& planes) {
  using C = Step::C;
  const int block = static_cast<int>(blockIdx.x);
  if constexpr (Step::spilled) {
    C* memory = static_cast<C*>(pass.workspace) +
                static_cast<long long>(block) * Step::buffer_count * pass.tile_rows * warp_size;
    for (int tile = block; tile < pass.x.tiles * pass.y.tiles; tile += static_cast<int>(gridDim.x)) {
      run_tile<Step>(pass, planes, {pass, tile, memory});
      __syncthreads();
    }
  } else {
    run_tile<Step>(pass, planes, {pass, block, shared_memory<C>()});
  }
}

}  // namespace equipde::cuda
