// The [grid] section of a case file, and data that must fit it.
#pragma once

#include <map>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"
#include "solver/devices/block.hpp"

namespace equipde {

inline constexpr int max_cells_per_axis = 1'000'000;
inline constexpr std::size_t max_cells =
    500'000'000;  ///< A checkpoint's plane is one HDF5 chunk, which must be under 4 GiB.

/// Throws InputError. If the cells are not square, the message suggests counts that make them so.
[[nodiscard]] Grid read_grid(const Setting& section);

/// Makes each `{ file = "NAME" }` of the case read the array of that name, if there is one. The arrays must
/// outlive the case. `axes` labels the rows and columns of some of them, as a netCDF file would.
void bind_arrays(Case& problem, const std::map<std::string, FieldView>& arrays,
                 const std::map<std::string, std::array<AxisLabels, 2>>& axes = {});

/// The block's values in `data.file`. Throws InputError unless that fits the grid and has no gap.
[[nodiscard]] Field read_cells(const FormulaOrFile& data, const Block& block);

[[nodiscard]] inline Field read_cells(const FormulaOrFile& data, const Grid& whole) {
  return read_cells(data, Block(whole, Communicator::alone()));
}

}  // namespace equipde
