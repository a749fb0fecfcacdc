// The cell-centred grid of square cells that every kernel works on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/reflection.hpp"

namespace equipde {

struct GridAxis {
  double low = 0;  ///< Position of the left or bottom wall.
  int cells = 1;
  bool periodic = false;

  /// The cell that `index` stands for: itself, or its image inside a periodic axis.
  [[nodiscard]] int wrap(int index) const { return periodic ? wrapped_index(index, cells) : index; }

  /// The same, where past a wall it is the mirror image.
  [[nodiscard]] int fold(int index) const {
    return periodic ? wrapped_index(index, cells) : mirrored_index(index, cells);
  }
};

enum class Axis : std::uint8_t { x, y };

struct Grid {
  GridAxis x;
  GridAxis y;
  double spacing = 1;

  /// A block of a taller grid keeps that one's `y.low`, and starts at this row of it. Its own y is never
  /// periodic.
  int first_row = 0;
  int row_period = 0;  ///< The taller grid's rows, if it is periodic in y.

  /// The row of the whole grid that a row stands for. It continues past a wall.
  [[nodiscard]] int whole_row(int row) const {
    return GridAxis{0, row_period, row_period > 0}.wrap(first_row + y.wrap(row));
  }

  /// The reverse. Where a block holds a row more than once, this is the one nearest its middle.
  [[nodiscard]] int own_row(int whole) const {
    if (row_period == 0) return whole - first_row;
    const int lowest = (y.cells - row_period) / 2;
    return lowest + wrapped_index(whole - first_row - lowest, row_period);
  }

  [[nodiscard]] const GridAxis& along(Axis axis) const { return axis == Axis::x ? x : y; }
  [[nodiscard]] std::size_t cell_count() const { return static_cast<std::size_t>(x.cells) * y.cells; }

  /// Coordinate of a cell's centre. It continues past a wall, and wraps on a periodic axis.
  [[nodiscard]] double centre(Axis axis, int index) const {
    return along(axis).low + ((axis == Axis::x ? x.wrap(index) : whole_row(index)) + 0.5) * spacing;
  }
};

enum class Side : std::uint8_t { left, right, bottom, top };

/// One entry per wall, in the order of `Side`.
template <class T>
using PerSide = std::array<T, 4>;

inline constexpr PerSide<Side> all_sides{Side::left, Side::right, Side::bottom, Side::top};

constexpr std::size_t index_of(Side side) { return static_cast<std::size_t>(side); }
constexpr Axis normal_of(Side side) { return side == Side::left || side == Side::right ? Axis::x : Axis::y; }
constexpr Axis tangent_of(Side side) { return normal_of(side) == Axis::x ? Axis::y : Axis::x; }
constexpr bool is_low(Side side) { return side == Side::left || side == Side::bottom; }

/// The low wall of an axis and the high one.
constexpr std::array<Side, 2> sides_across(Axis normal) {
  return normal == Axis::x ? std::array{Side::left, Side::right} : std::array{Side::bottom, Side::top};
}

enum class Precision : std::uint8_t { f32, f64 };

}  // namespace equipde
