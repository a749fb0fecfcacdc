#include "solver/equations/materials.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace equipde {
namespace {

/// Growing by this share in each cell gives a factor of 4 over a radius of 4.
constexpr double steepest_growth = 0.414;

}  // namespace

bool is_smooth(const CellData& k, const Block& block) {
  const Grid& grid = k.grid;
  double largest_first = 0;
  double largest_fourth = 0;
  bool is_steep = false;
  for (int y = block.own.begin; y < block.own.end && !is_steep; ++y) {
    for (int x = 0; x < grid.x.cells; ++x) {
      const double own = k.cells.at(x, y);
      double change = 0;
      for (const Axis axis : {Axis::x, Axis::y}) {
        const GridAxis& along = grid.along(axis);
        const int index = axis == Axis::x ? x : y;
        const auto rise = [&](int steps) {
          const int other = along.fold(index + steps);
          return (axis == Axis::x ? k.cells.at(other, y) : k.cells.at(x, other)) - own;
        };
        change += std::max(std::abs(rise(-1)), std::abs(rise(1)));
        largest_first = std::max(largest_first, std::abs(rise(1)));
        if (!along.periodic && (index < 2 || index >= along.cells - 2)) continue;
        largest_fourth = std::max(largest_fourth, std::abs(rise(-2) + rise(2) - 4 * (rise(-1) + rise(1))));
      }
      is_steep = is_steep || !(change <= steepest_growth * own);
    }
  }
  std::array largest{Extent{0, largest_first}, Extent{0, largest_fourth}};
  block.processes.merge(largest);
  // The ratio is 3 at a jump, and below 1 for waves longer than six cells.
  return !block.processes.any(is_steep) && largest[1].high <= largest[0].high;
}

Expr roughness(Expr k) {
  const auto change = [&](Offset way) {
    return call(Op::max, call(Op::abs, shift(k, way) - k), call(Op::abs, shift(k, {-way.dx, -way.dy}) - k));
  };
  return change({1, 0}) + change({0, 1}) - steepest_growth * k;
}

}  // namespace equipde
