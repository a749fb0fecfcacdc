// Where a region is, between the cells' centres.
#pragma once

#include <array>
#include <cmath>

#include "solver/expressions/sampler.hpp"

namespace equipde {

/// Where `holds`, which is true at 0 and false at 1, turns false.
template <class Predicate>
double turning_point(Predicate holds) {
  double low = 0;
  double high = 1;
  while (high - low > 1e-10) (holds((low + high) / 2) ? low : high) = (low + high) / 2;
  return (low + high) / 2;
}

/// Positions count cells from the first one's centre in the whole grid.
class RegionSampler {
 public:
  RegionSampler(const Grid& whole, Expr region) : grid_(whole), region_(region) {}

  [[nodiscard]] std::array<double, 2> point(double i, double j) const {
    return {coordinate(grid_.x, i), coordinate(grid_.y, j)};
  }

  [[nodiscard]] bool covers(double i, double j) {
    const auto [x, y] = point(i, j);
    return std::abs(region_(x, y)) > 0;
  }

 private:
  [[nodiscard]] double coordinate(const GridAxis& axis, double position) const {
    const double turns = axis.periodic ? std::floor((position + 0.5) / axis.cells) : 0;
    return axis.low + (position + 0.5 - turns * axis.cells) * grid_.spacing;
  }

  const Grid& grid_;
  PointSampler region_;
};

}  // namespace equipde
