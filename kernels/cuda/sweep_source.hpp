// Turns a program into the CUDA text of its sweep kernel.
#pragma once

#include <string>

#include "kernels/cuda/buffer_plan.hpp"
#include "kernels/cuda/tiling.hpp"
#include "kernels/program.hpp"

namespace equipde::cuda {

/// Defines `extern "C" __global__ void sweep(Pass)`, for blocks of 32 by `shape.warps` threads. The text is
/// made from instructions and numbers alone, and does not depend on the grid or on `shape.rows`.
[[nodiscard]] std::string sweep_source(const Program& program, const BufferPlan& plan, Precision precision,
                                       const TileShape& shape);

}  // namespace equipde::cuda
