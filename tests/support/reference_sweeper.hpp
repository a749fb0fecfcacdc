// A slow sweeper that is obviously right: whole arrays, literal stencil weights, one level at a time.
#pragma once

#include <memory>

#include "kernels/sweeper.hpp"

namespace equipde {

/// Rounds what it is given to the working precision, then computes in double.
[[nodiscard]] std::unique_ptr<Sweeper> make_reference_sweeper(const SweeperSetup& setup);

}  // namespace equipde
