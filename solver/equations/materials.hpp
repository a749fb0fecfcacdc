// Which conductivities are smooth enough for wide stencils.
#pragma once

#include "solver/devices/block.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// Whether k is positive, changes by less than a factor of 4 within a stencil, and has no jump.
[[nodiscard]] bool is_smooth(const CellData& k, const Block& block);

/// Positive, or NaN, in the cells where the first two of those fail.
[[nodiscard]] Expr roughness(Expr k);

}  // namespace equipde
