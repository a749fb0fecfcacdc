// Files and arrays as values in the cells of a case's grid. All functions throw InputError.
#pragma once

#include <functional>
#include <optional>

#include "solver/cases/case.hpp"
#include "solver/devices/block.hpp"

namespace equipde {

/// The block's values in `data.file`, with NaN for those that are missing. Unless it is to be resampled, the
/// file must have the whole grid's shape and, if it has coordinates, the grid's.
[[nodiscard]] Field read_cells_with_gaps(const FormulaOrFile& data, const Block& block);

/// A copy in which formulas stay finite, and read nearby values on an outline; none if it has no gap.
[[nodiscard]] std::optional<Field> with_gaps_filled(const Field& cells, const Block& block);

/// Refuses a value among those `cells` that is not finite, where one `is_needed`.
void require_cells(const FormulaOrFile& data, const Block& block, const Field& cells,
                   const std::function<bool(std::size_t cell)>& is_needed);

}  // namespace equipde
