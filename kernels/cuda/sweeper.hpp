// The CUDA sweeper: planes stay on the GPU, and each program becomes one temporally blocked kernel.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "kernels/cuda/tiling.hpp"
#include "kernels/sweeper.hpp"

namespace equipde::cuda {

/// Makes this thread use GPU `number` modulo their count, if there are any.
void prefer_gpu(int number);

/// What stands in the way of using a GPU, if anything. Asking starts the driver, which takes a while.
[[nodiscard]] std::optional<std::string> why_unavailable();

/// Unused memory on a GPU that is available.
[[nodiscard]] std::size_t free_bytes();

[[nodiscard]] std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup, const TileShape& request = {});

}  // namespace equipde::cuda
