// A run of cells along one axis.
#pragma once

#include <algorithm>

#include "kernels/grid.hpp"

namespace equipde::cpu {

/// Grid indices from `begin` up to `end`.
struct Range {
  int begin = 0;
  int end = 0;

  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] Range widened(int margin) const { return {begin - margin, end + margin}; }
  /// Without the cells that lie more than `overhang` past a wall.
  [[nodiscard]] Range clipped(const GridAxis& axis, int overhang) const {
    if (axis.periodic) return *this;
    return {std::max(begin, -overhang), std::min(end, axis.cells + overhang)};
  }
};

}  // namespace equipde::cpu
