// The cell-centred grid of square cells that every kernel works on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace equipde {

struct GridAxis {
  double low = 0;  ///< Position of the left or bottom wall.
  int cells = 1;
  bool periodic = false;

  /// The cell that `index` stands for: itself, or its image inside a periodic axis.
  [[nodiscard]] int wrap(int index) const {
    return periodic && (index < 0 || index >= cells) ? (index % cells + cells) % cells : index;
  }

  /// The same, where past a wall it is the mirror image.
  [[nodiscard]] int fold(int index) const {
    if (periodic) return wrap(index);
    while (index < 0 || index >= cells) index = index < 0 ? -1 - index : 2 * cells - 1 - index;
    return index;
  }
};

enum class Axis : std::uint8_t { x, y };

struct Grid {
  GridAxis x;
  GridAxis y;
  double spacing = 1;

  [[nodiscard]] const GridAxis& along(Axis axis) const { return axis == Axis::x ? x : y; }
  [[nodiscard]] std::size_t cell_count() const { return static_cast<std::size_t>(x.cells) * y.cells; }

  /// Coordinate of a cell's centre. It continues past a wall, and wraps on a periodic axis.
  [[nodiscard]] double centre(Axis axis, int index) const {
    return along(axis).low + (along(axis).wrap(index) + 0.5) * spacing;
  }
};

enum class Side : std::uint8_t { left, right, bottom, top };

/// One entry per wall, in the order of `Side`.
template <class T>
using PerSide = std::array<T, 4>;

inline constexpr PerSide<Side> all_sides{Side::left, Side::right, Side::bottom, Side::top};

constexpr std::size_t index_of(Side side) { return static_cast<std::size_t>(side); }
constexpr Axis normal_of(Side side) { return side <= Side::right ? Axis::x : Axis::y; }
constexpr Axis tangent_of(Side side) { return side <= Side::right ? Axis::y : Axis::x; }
constexpr bool is_low(Side side) { return side == Side::left || side == Side::bottom; }

enum class Precision : std::uint8_t { f32, f64 };

}  // namespace equipde
