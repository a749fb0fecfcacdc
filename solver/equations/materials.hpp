// Which conductivities are smooth enough for wide stencils.
#pragma once

#include "solver/devices/block.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// Whether a formula compares, rounds or takes a sign, and so can jump.
[[nodiscard]] bool can_jump(Expr k);

/// Whether k is positive, changes by less than a factor of 4 within a stencil, and has no jump.
[[nodiscard]] bool is_smooth(const CellData& k, const Block& block);

/// Positive, or NaN, in the cells where the first two of those fail.
[[nodiscard]] Expr roughness(Expr k);

}  // namespace equipde
