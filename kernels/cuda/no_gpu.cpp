// Stands in for the CUDA sweeper in a build without CUDA.
#include <stdexcept>

#include "kernels/cuda/sweeper.hpp"

namespace equipde::cuda {

void prefer_gpu(int /*number*/) {}

std::optional<std::string> why_unavailable() { return "this program was built without CUDA"; }

std::size_t free_bytes() { return 0; }

std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& /*setup*/, const TileShape& /*request*/) {
  throw std::runtime_error(*why_unavailable());
}

}  // namespace equipde::cuda
