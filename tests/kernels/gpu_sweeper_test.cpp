// The CUDA sweeper on a real GPU. These tests skip where there is none.
#include "kernels/cuda/sweeper.hpp"
#include "tests/kernels/sweeper_conformance.hpp"

namespace equipde {
namespace {

Backend backend(std::string name, cuda::TileShape shape, int nx, int ny) {
  return {std::move(name), [=](const SweeperSetup& setup) { return cuda::make_sweeper(setup, shape); }, nx,
          ny, cuda::why_unavailable};
}

INSTANTIATE_TEST_SUITE_P(Gpu, SweeperConformance,
                         testing::Values(backend("ChosenTiles", {}, 523, 261),
                                         backend("TallestTiles", {.rows = 1000, .warps = 5}, 259, 501),
                                         backend("SpilledTiles", {.rows = 13, .spilled = true}, 259, 261)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace equipde
