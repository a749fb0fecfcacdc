// Whether the values of a formula at the cells' centres misrepresent it.
#pragma once

#include "kernels/cpu/range.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// The width of the range of a formula in x and y on a grid, as far as a short search finds it.
[[nodiscard]] double amplitude_of(Expr formula, const Grid& whole);

/// Whether, in or near these rows, it jumps inside a cell or has detail finer than the shortest wave that the
/// grid holds. False for data like a hash of the position, too fine throughout for a mean to be found.
[[nodiscard]] bool falls_between_centres(Expr formula, const Grid& whole, cpu::Range rows);

}  // namespace equipde
