// Turns a program into the CUDA text of its sweep kernel.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/cuda/tiling.hpp"
#include "kernels/program.hpp"

namespace equipde::cuda {

/// Defines `extern "C" __global__ void sweep(Pass, PassPlanes)`, for blocks of 32 by `shape.warps` threads.
/// The text is made from instructions and numbers alone. It depends on the responses in `walls`, but not on
/// the grid or on `shape.rows`.
[[nodiscard]] std::string sweep_source(const Program& program, const BufferPlan& plan, Precision precision,
                                       const TileShape& shape, std::span<const Ghosts> walls = {});

/// The curves that such a kernel reads from memory: the program's, and then the responses'.
[[nodiscard]] std::vector<std::shared_ptr<const Curve>> curves_of(const Program& program,
                                                                  std::span<const Ghosts> walls);

/// Defines `extern "C" __global__ void sum_rows(RowSums)`, for blocks of one warp.
[[nodiscard]] std::string row_sums_source(Precision precision);

}  // namespace equipde::cuda
