#include "solver/readout/probe_surroundings.hpp"

#include <algorithm>
#include <cmath>

namespace equipde::probing {
namespace {

constexpr double round_off = 1e-9;  ///< In cells, as is the next.
constexpr double inset = 1e-4;

/// A step in log k is a jump if it is above log 1.5, or four times those beside it.
constexpr double sure_jump = 0.405;
constexpr double lone_jump_ratio = 4;

}  // namespace

Position Surroundings::position_of(const Probe& point) const {
  Position position{point.x, point.y};
  for (const int axis : both_axes) {
    const double cells = (position[axis] - axes_[axis].low) / field_.grid.spacing;
    const double face = std::round(cells);
    position[axis] =
        std::clamp<double>(std::abs(cells - face) < round_off ? face : cells, 0, axes_[axis].cells) - 0.5;
  }
  return position;
}

Position Surroundings::coordinates(Position position) const {
  for (const int axis : both_axes) {
    const GridAxis& along = axes_[axis];
    const double cells = position[axis] + 0.5;
    const double within = along.periodic ? cells - std::floor(cells / along.cells) * along.cells
                                         : std::clamp<double>(cells, 0, along.cells);
    position[axis] = along.low + within * field_.grid.spacing;
  }
  return position;
}

bool Surroundings::is_in_domain(Position position) const {
  // A mask that only touches a wall, such as x > 0 at x = 0, has no edge there.
  for (const int axis : both_axes) {
    if (!axes_[axis].periodic)
      position[axis] = std::clamp(position[axis], -0.5 + inset, axes_[axis].cells - 0.5 - inset);
  }
  return !field_.is_in_domain || std::apply(field_.is_in_domain, coordinates(position));
}

std::optional<double> Surroundings::held_value(Position position) const {
  return field_.held_value ? std::apply(field_.held_value, coordinates(position)) : std::nullopt;
}

double Surroundings::conductivity(Cell cell) const {
  return field_.conductivity ? std::apply(field_.conductivity, coordinates(centre_of(cell))) : 1;
}

bool Surroundings::is_on_grid(Cell cell) const {
  return std::ranges::all_of(both_axes, [&](int axis) {
    return axes_[axis].periodic || (cell[axis] >= 0 && cell[axis] < axes_[axis].cells);
  });
}

bool Surroundings::is_free(Cell cell) const {
  return is_on_grid(cell) && is_free(centre_of(cell)) && !std::isnan(value(cell));
}

double Surroundings::value(Cell cell) const {
  const auto [entry, is_new] = rows_.try_emplace(axes_[1].wrap(cell[1]), axes_[0].cells);
  if (is_new) field_.read_rows(entry->first, entry->second);
  return entry->second[axes_[0].wrap(cell[0])];
}

bool Surroundings::is_smooth(Cell cell, int axis, int way) const {
  if (!is_free(moved(cell, axis, way))) return false;
  const auto step = [&](int offset) {
    const Cell from = moved(cell, axis, way * offset);
    const Cell to = moved(from, axis, way);
    return offset == 0 || (is_free(from) && is_free(to))
               ? std::abs(std::log(conductivity(to) / conductivity(from)))
               : 0;
  };
  const double own = step(0);
  return !(own > 0) || own <= std::min(sure_jump, lone_jump_ratio * std::max(step(-1), step(1)));
}

double Surroundings::interface_value(Cell a, double at_a, Cell b, double at_b) const {
  return std::lerp(at_a, at_b, conductivity(b) / (conductivity(a) + conductivity(b)));
}

double Surroundings::datum(const ProbedBoundary& boundary, Position position, double u) const {
  if (!boundary.data) return 0;
  const auto [x, y] = coordinates(position);
  return boundary.data(x, y, u) * (boundary.kind == Wall::Kind::gradient ? field_.grid.spacing : 1);
}

}  // namespace equipde::probing
