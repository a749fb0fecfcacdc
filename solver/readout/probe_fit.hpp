// A probe's value beside the outline of a mask or a held region, which need not follow the grid.
#pragma once

#include "solver/readout/probe_surroundings.hpp"

namespace equipde::probing {

/// Fits a quadratic to the cells near `home` that join it smoothly, and to the values known on their outline.
/// The result stays within the range of those, and of what the outline's gradients lead to.
[[nodiscard]] double fitted_value(const Surroundings& around, Position position, Cell home);

}  // namespace equipde::probing
