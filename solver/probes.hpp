// The value of an unknown at a point between the cells' centres.
#pragma once

#include <functional>
#include <span>

#include "solver/case.hpp"

namespace equipde {

/// A wall, or the edge of the domain, at the present time.
struct ProbedBoundary {
  Wall::Kind kind = Wall::Kind::gradient;
  /// The value or the outward gradient at (x, y), where the unknown is `u`. Empty for zero.
  std::function<double(double x, double y, double u)> data;
};

/// An unknown with its surroundings. Cells are named by column and row, always within the grid.
struct ProbedField {
  Grid grid;
  std::function<void(int first_row, std::span<double> values)> read_rows;
  PerSide<ProbedBoundary> walls;
  ProbedBoundary edge;
  std::function<bool(int column, int row)> is_in_domain;    ///< Empty without a mask.
  std::function<bool(int column, int row)> is_held;         ///< Empty without held regions.
  std::function<double(int column, int row)> conductivity;  ///< The k of div_grad(k, u); empty without one.
  /// The mask's own formula. A point that it admits, in a cell that is left out, is moved to the nearest one
  /// kept.
  std::function<bool(double x, double y)> is_in_shape;
};

/// Fourth order on smooth data, up to and on the walls. It reads no cell beyond the domain's edge or a jump
/// in material, and does not overshoot at a jump in the data. Throws InputError if the point is outside the
/// domain.
[[nodiscard]] double interpolate(const ProbedField& field, const Probe& point);

}  // namespace equipde
