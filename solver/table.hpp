// Data with one value per cell, as a function of position.
#pragma once

#include <algorithm>

#include "data/field.hpp"
#include "kernels/grid.hpp"

namespace equipde {

struct Table {
  Grid grid;
  Field cells;

  /// The value of the cell that holds the point, or is nearest to it.
  [[nodiscard]] double at(double x, double y) const { return cells.at(index(grid.x, x), index(grid.y, y)); }

 private:
  [[nodiscard]] int index(const GridAxis& axis, double position) const {
    return static_cast<int>(std::clamp((position - axis.low) / grid.spacing, 0.0, axis.cells - 1.0));
  }
};

}  // namespace equipde
