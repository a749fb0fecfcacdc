// The CPU sweeper: Highway row kernels, OpenMP over tiles, and temporal blocking.
#pragma once

#include <memory>

#include "kernels/sweeper.hpp"

namespace equipde::cpu {

/// Uses as many of OpenMP's threads as the grid can keep busy. Results do not depend on their number.
[[nodiscard]] std::unique_ptr<Sweeper> make_sweeper(const SweeperSetup& setup);

}  // namespace equipde::cpu
