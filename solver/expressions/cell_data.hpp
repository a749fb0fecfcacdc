// Data with one value per cell, as a function of position.
#pragma once

#include <algorithm>

#include "data/base/field.hpp"
#include "kernels/grid.hpp"

namespace equipde {

struct CellData {
  Grid grid;
  Field cells;

  /// The value of the cell that holds the point, or is nearest to it.
  [[nodiscard]] double at(double x, double y) const {
    const int rows = grid.row_period > 0 ? grid.row_period : grid.first_row + grid.y.cells;
    const int row = std::clamp(grid.own_row(index(y - grid.y.low, rows)), 0, grid.y.cells - 1);
    return cells.at(index(x - grid.x.low, grid.x.cells), row);
  }

 private:
  [[nodiscard]] int index(double distance, int count) const {
    return static_cast<int>(std::clamp(distance / grid.spacing, 0.0, count - 1.0));
  }
};

}  // namespace equipde
