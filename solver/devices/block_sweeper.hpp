// Sweeps one process's block, and exchanges halos with the other processes.
#pragma once

#include <memory>

#include "kernels/sweeper.hpp"
#include "solver/devices/block.hpp"

namespace equipde {

/// `local` sweeps the block's grid and watches its own rows. Advancing and refreshing are collective, and
/// extents are still the block's own. Planes that are kept must be written on the whole block, and others on
/// its own rows.
[[nodiscard]] std::unique_ptr<Sweeper> with_exchange(const Block& block, std::unique_ptr<Sweeper> local);

}  // namespace equipde
