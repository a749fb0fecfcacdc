// Cubic interpolation along one line of cells, limited so that rough data make no new extremes.
#pragma once

#include <functional>
#include <span>

namespace equipde {

struct LinePoint {
  double position;  ///< In cells.
  double value;
};

/// Whether a result may leave the range of the values beside it, as far as the curvature nearby allows.
enum class Bulge : bool { none, allowed };

/// Whether at least five `points` around `position` all bend one way, as they do near a smooth extreme.
[[nodiscard]] bool is_evenly_curved(std::span<const LinePoint> points, double position);

/// From the cubic through the four `points` nearest to `position`. Positions ascend; past the ends the value
/// stays constant.
[[nodiscard]] double limited_cubic(std::span<const LinePoint> points, double position, Bulge bulge);

/// The value on a wall whose outward change per cell is `slope(value)`. `cells` run inward from the wall.
[[nodiscard]] double value_on_wall(std::span<const double> cells, const std::function<double(double)>& slope,
                                   Bulge bulge);

/// The same where nothing is known of the wall: linearly, with the curvature that the cells agree on.
[[nodiscard]] double extrapolated_to_wall(std::span<const double> cells);

}  // namespace equipde
