// What lies around a probe: cells, walls, outlines and materials, in the grid's own units.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "solver/readout/probes.hpp"

namespace equipde::probing {

/// Both are indexed by axis, and may lie past the end of a periodic one. A position counts cells from the
/// first one's centre.
using Cell = std::array<int, 2>;
using Position = std::array<double, 2>;

inline constexpr std::array both_axes{0, 1};
inline constexpr std::array both_ways{-1, 1};

[[nodiscard]] inline Position centre_of(Cell cell) { return {1.0 * cell[0], 1.0 * cell[1]}; }

template <class T>
[[nodiscard]] std::array<T, 2> moved(std::array<T, 2> place, int axis, std::type_identity_t<T> distance) {
  place[axis] += distance;
  return place;
}

class Surroundings {
 public:
  explicit Surroundings(const ProbedField& field) : field_(field), axes_{field.grid.x, field.grid.y} {}

  /// A point within round-off of a cell's face is put on it.
  [[nodiscard]] Position position_of(const Probe& point) const;

  [[nodiscard]] bool is_in_domain(Position position) const;
  [[nodiscard]] std::optional<double> held_value(Position position) const;
  /// In the domain and not held.
  [[nodiscard]] bool is_free(Position position) const {
    return is_in_domain(position) && !held_value(position);
  }

  [[nodiscard]] bool is_on_grid(Cell cell) const;
  [[nodiscard]] bool is_free(Cell cell) const;
  [[nodiscard]] double value(Cell cell) const;

  /// Whether the solution is smooth from a free cell to the next one, one way along an axis.
  [[nodiscard]] bool is_smooth(Cell cell, int axis, int way) const;

  /// The value between two free cells that makes the flux continuous.
  [[nodiscard]] double interface_value(Cell a, double at_a, Cell b, double at_b) const;

  [[nodiscard]] const ProbedBoundary& wall(int axis, int way) const {
    return field_.walls[2 * axis + (way > 0 ? 1 : 0)];
  }
  [[nodiscard]] const ProbedBoundary& edge() const { return field_.edge; }

  /// A boundary's value, or its outward change per cell where the unknown is `u`.
  [[nodiscard]] double datum(const ProbedBoundary& boundary, Position position, double u = 0) const;

 private:
  [[nodiscard]] Position coordinates(Position position) const;
  [[nodiscard]] double conductivity(Cell cell) const;

  const ProbedField& field_;
  std::array<GridAxis, 2> axes_;
  mutable std::map<int, std::vector<double>> rows_;
};

}  // namespace equipde::probing
