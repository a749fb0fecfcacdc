#include "solver/readout/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "solver/readout/line_interpolation.hpp"
#include "solver/readout/probe_fit.hpp"

namespace equipde {
namespace {

using namespace probing;

constexpr int reach = 4;        ///< Cells read on each side of the probe's own.
constexpr int cubic_reach = 2;  ///< Those of them that the cubics pass through.

/// A point this many cells from the domain's edge is on it, as one typed with a few digits is meant to be.
constexpr double edge_thickness = 1e-3;

/// Cubics along one axis and then the other, which end at walls and at jumps in material.
class CrossedLines {
 public:
  CrossedLines(const Surroundings& around, Position position, Cell home)
      : around_(around), position_(position), home_(home) {
    const bool is_smooth = std::ranges::any_of(both_axes, [&](int axis) {
      return is_evenly_curved(smooth_run(axis, home, cells_), position[axis]);
    });
    bulge_ = is_smooth ? Bulge::allowed : Bulge::none;
  }

  /// Taking the axes in both orders keeps the result the same under turns.
  [[nodiscard]] double value() const {
    double sum = 0;
    for (const int first : both_axes) {
      const auto along_first = [&](Cell cell) {
        Position on_line = centre_of(cell);
        on_line[first] = position_[first];
        return along(first, on_line, cell, cells_);
      };
      sum += along(1 - first, position_, home_, along_first);
    }
    return sum / 2;
  }

 private:
  using Values = std::function<double(Cell)>;

  [[nodiscard]] std::vector<LinePoint> smooth_run(int axis, Cell middle, const Values& values) const {
    const auto last = [&](int way) {
      int offset = 0;
      while (offset * way < reach && around_.is_smooth(moved(middle, axis, offset), axis, way)) offset += way;
      return offset;
    };
    std::vector<LinePoint> points;
    for (int offset = last(-1), end = last(1); offset <= end; ++offset) {
      points.push_back({1.0 * middle[axis] + offset, values(moved(middle, axis, offset))});
    }
    return points;
  }

  /// `inward` holds the values of a line's cells, from the one at the wall on.
  [[nodiscard]] double on_wall(const ProbedBoundary& wall, Position position,
                               std::span<const double> inward) const {
    if (!wall.is_known) return extrapolated_to_wall(inward);
    if (wall.kind == Wall::Kind::value) return around_.datum(wall, position);
    return value_on_wall(inward, [&](double u) { return around_.datum(wall, position, u); }, bulge_);
  }

  [[nodiscard]] double along(int axis, Position position, Cell middle, const Values& values) const {
    std::vector<LinePoint> points = smooth_run(axis, middle, values);
    std::vector<double> inward(points.size());
    std::ranges::transform(points, inward.begin(), &LinePoint::value);
    for (const int way : both_ways) {
      Cell last = middle;
      last[axis] = static_cast<int>((way < 0 ? points.front() : points.back()).position);
      const Cell next = moved(last, axis, way);
      Position face = position;
      face[axis] = last[axis] + 0.5 * way;
      const auto end_with = [&](double value) {
        points.insert(way < 0 ? points.begin() : points.end(), {face[axis], value});
      };
      if (!around_.is_on_grid(next)) {
        end_with(on_wall(around_.wall(axis, way), face, inward));
      } else if (std::abs(last[axis] - middle[axis]) < reach && around_.is_free(next)) {
        end_with(around_.interface_value(last, inward.front(), next, values(next)));
      }
      std::ranges::reverse(inward);
    }
    return limited_cubic(points, position[axis], bulge_);
  }

  const Surroundings& around_;
  Position position_;
  Cell home_;
  Values cells_ = [this](Cell cell) { return around_.value(cell); };
  Bulge bulge_ = Bulge::none;
};

/// Of the four cells around `position`, the free ones that are nearest.
std::vector<Cell> nearest_cells(const Surroundings& around, Position position) {
  std::vector<Cell> cells;
  double least = INFINITY;
  for (const Cell offset : {Cell{0, 0}, Cell{1, 0}, Cell{0, 1}, Cell{1, 1}}) {
    const Cell cell{static_cast<int>(std::floor(position[0])) + offset[0],
                    static_cast<int>(std::floor(position[1])) + offset[1]};
    const double distance = std::hypot(cell[0] - position[0], cell[1] - position[1]);
    if (distance > least || !around.is_free(cell)) continue;
    if (distance < least) cells.clear();
    least = distance;
    cells.push_back(cell);
  }
  return cells;
}

bool is_near_outline(const Surroundings& around, Cell home) {
  for (int y = home[1] - cubic_reach; y <= home[1] + cubic_reach; ++y) {
    for (int x = home[0] - cubic_reach; x <= home[0] + cubic_reach; ++x) {
      if (around.is_on_grid({x, y}) && !around.is_free(Cell{x, y})) return true;
    }
  }
  return false;
}

/// On a wall with a fixed value, that value; where two meet, their mean.
std::optional<double> fixed_by_wall(const Surroundings& around, Position position, Cell home) {
  double sum = 0;
  int count = 0;
  for (const int axis : both_axes) {
    const int way = position[axis] > home[axis] ? 1 : -1;
    const bool is_on_wall =
        position[axis] == home[axis] + 0.5 * way && !around.is_on_grid(moved(home, axis, way));
    if (!is_on_wall || around.wall(axis, way).kind != Wall::Kind::value) continue;
    sum += around.datum(around.wall(axis, way), position);
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace

double interpolate(const ProbedField& field, const Probe& point) {
  const auto refusal = [&](std::string_view fault) {
    return InputError(point.where,
                      fmt::format(R"(probe "{}" at ({}, {}) is {})", point.name, point.x, point.y, fault));
  };
  const Surroundings around(field);
  const Position position = around.position_of(point);
  int sides_in_domain = 0;
  for (const double x : {-edge_thickness, edge_thickness}) {
    for (const double y : {-edge_thickness, edge_thickness})
      sides_in_domain += around.is_in_domain({position[0] + x, position[1] + y}) ? 1 : 0;
  }
  if (sides_in_domain == 0) throw refusal("outside the domain; move it");
  if (const std::optional<double> held = around.held_value(position)) return *held;
  if (sides_in_domain < 4 && field.edge.kind == Wall::Kind::value) return around.datum(field.edge, position);

  const std::vector<Cell> homes = nearest_cells(around, position);
  if (homes.empty()) throw refusal("where the domain is thinner than a cell; use more cells");
  if (const std::optional<double> fixed = fixed_by_wall(around, position, homes.front())) return *fixed;
  double sum = 0;
  for (const Cell home : homes) {
    sum += is_near_outline(around, home) ? fitted_value(around, position, home)
                                         : CrossedLines(around, position, home).value();
  }
  return sum / static_cast<double>(homes.size());
}

}  // namespace equipde
