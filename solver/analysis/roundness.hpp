// How far a contour that should be a circle is from one.
#pragma once

#include <optional>
#include <vector>

#include "data/base/field.hpp"
#include "kernels/grid.hpp"

namespace equipde {

/// A closed contour, as its distance from the centre of its best-fitting circle.
struct Contour {
  std::vector<double> radii;  ///< In cells, at even angles from the x axis on.

  [[nodiscard]] double mean_radius() const;
  /// The largest radius less the least.
  [[nodiscard]] double out_of_roundness() const;
};

/// The outermost contour of `field` at `level`. None unless it lies within the grid, 12 cells clear of masked
/// cells (NaN), and encloses its centre of area. The interpolation is of order 24, so that it adds next to no
/// anisotropy of its own.
[[nodiscard]] std::optional<Contour> outer_contour(const Field& field, const Grid& grid, double level);

}  // namespace equipde
