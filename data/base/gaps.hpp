// Extends a field into its gaps.
#pragma once

#include "data/base/field.hpp"

namespace equipde {

/// Gives each cell that is not finite the mean of those of its eight neighbours that are, or NaN.
[[nodiscard]] Field spread_outwards(const Field& field, bool wraps_x = false, bool wraps_y = false);

}  // namespace equipde
