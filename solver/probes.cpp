#include "solver/probes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "data/error.hpp"
#include "solver/line_interpolation.hpp"

namespace equipde {
namespace {

constexpr int reach = 4;            ///< Cells read on each side of the probe's own.
constexpr double round_off = 1e-9;  ///< In cells.

/// A step in log k is a jump if it is above log 1.5, or four times those beside it.
constexpr double sure_jump = 0.405;
constexpr double lone_jump_ratio = 4;

/// Both are indexed by axis. A cell may lie past the end of a periodic axis; a position counts cells from the
/// first one's centre.
using Cell = std::array<int, 2>;
using Position = std::array<double, 2>;

constexpr std::array<int, 2> both_axes{0, 1};
constexpr std::array<int, 2> both_ways{-1, 1};

Cell moved(Cell cell, int axis, int steps) {
  cell[axis] += steps;
  return cell;
}

class Interpolator {
 public:
  explicit Interpolator(const ProbedField& field) : field_(field), axes_{field.grid.x, field.grid.y} {}

  [[nodiscard]] Position position_of(const Probe& point) const {
    Position position{point.x, point.y};
    for (const int axis : both_axes) {
      const double cells = (position[axis] - axes_[axis].low) / field_.grid.spacing;
      const double face = std::round(cells);
      position[axis] =
          std::clamp<double>(std::abs(cells - face) < round_off ? face : cells, 0, axes_[axis].cells) - 0.5;
    }
    return position;
  }

  /// The domain's cells that are nearest to `position`, if they are within `most` cells of it.
  [[nodiscard]] std::vector<Cell> nearest_cells(Position position, double most) const {
    std::vector<Cell> cells;
    for (const int up : {0, 1}) {
      for (const int right : {0, 1}) {
        const Cell cell{static_cast<int>(std::floor(position[0])) + right,
                        static_cast<int>(std::floor(position[1])) + up};
        const Position nearest = nearest_in(cell, position);
        const double distance = std::hypot(nearest[0] - position[0], nearest[1] - position[1]);
        if (!is_inside(cell) || distance > most + round_off) continue;
        if (distance < most - round_off) cells.clear();
        most = distance;
        cells.push_back(cell);
      }
    }
    return cells;
  }

  /// From the surroundings of `home`. Taking the axes in both orders keeps the result the same under turns.
  [[nodiscard]] double value_at(Position position, Cell home) {
    position = nearest_in(home, position);
    if (const std::optional<double> given = given_value(position, home)) return *given;
    const Values cells = [&](Cell cell) { return stored(cell); };
    const bool is_smooth = std::ranges::any_of(
        both_axes, [&](int axis) { return is_evenly_curved(smooth_run(axis, home, cells), position[axis]); });
    bulge_ = is_smooth ? Bulge::allowed : Bulge::none;
    double sum = 0;
    for (const int first : both_axes) {
      const auto along_first = [&](Cell cell) {
        Position on_line{1.0 * cell[0], 1.0 * cell[1]};
        on_line[first] = position[first];
        return along(first, on_line, cell, cells);
      };
      sum += along(1 - first, position, home, along_first);
    }
    return sum / 2;
  }

 private:
  using Values = std::function<double(Cell)>;

  static Position nearest_in(Cell cell, Position position) {
    for (const int axis : both_axes)
      position[axis] = std::clamp(position[axis], cell[axis] - 0.5, cell[axis] + 0.5);
    return position;
  }

  [[nodiscard]] bool is_past_wall(Cell cell, int axis) const {
    return !axes_[axis].periodic && (cell[axis] < 0 || cell[axis] >= axes_[axis].cells);
  }

  template <class T>
  [[nodiscard]] T ask(const std::function<T(int, int)>& property, Cell cell, T otherwise) const {
    return property ? property(axes_[0].wrap(cell[0]), axes_[1].wrap(cell[1])) : otherwise;
  }

  [[nodiscard]] bool is_inside(Cell cell) const {
    return !is_past_wall(cell, 0) && !is_past_wall(cell, 1) && ask(field_.is_in_domain, cell, true);
  }
  [[nodiscard]] bool is_held(Cell cell) const { return ask(field_.is_held, cell, false); }
  [[nodiscard]] double conductivity(Cell cell) const { return ask(field_.conductivity, cell, 1.0); }

  double stored(Cell cell) {
    const auto [entry, is_new] = rows_.try_emplace(axes_[1].wrap(cell[1]), axes_[0].cells);
    if (is_new) field_.read_rows(entry->first, entry->second);
    return entry->second[axes_[0].wrap(cell[0])];
  }

  /// The wall or edge on one face of a cell, if there is one.
  [[nodiscard]] const ProbedBoundary* boundary(Cell cell, int axis, int way) const {
    const Cell next = moved(cell, axis, way);
    if (is_past_wall(next, axis)) return &field_.walls[2 * axis + (way > 0 ? 1 : 0)];
    return is_inside(next) ? nullptr : &field_.edge;
  }

  [[nodiscard]] double datum(const ProbedBoundary& boundary, Position position, double u) const {
    for (const int axis : both_axes) {
      const GridAxis& along = axes_[axis];
      const double cells = position[axis] + 0.5;
      const double turns = along.periodic ? std::floor(cells / along.cells) : 0;
      position[axis] = along.low + (cells - turns * along.cells) * field_.grid.spacing;
    }
    return boundary.data ? boundary.data(position[0], position[1], u) : 0;
  }

  /// On a boundary with a fixed value, that value; where two meet, their mean.
  [[nodiscard]] std::optional<double> given_value(Position position, Cell home) const {
    double sum = 0;
    int count = 0;
    for (const int axis : both_axes) {
      const double offset = position[axis] - home[axis];
      const ProbedBoundary* on =
          std::abs(offset) == 0.5 ? boundary(home, axis, offset > 0 ? 1 : -1) : nullptr;
      if (on == nullptr || on->kind != Wall::Kind::value) continue;
      sum += datum(*on, position, 0);
      ++count;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }

  [[nodiscard]] bool is_jump(Cell cell, int axis, int way) const {
    const auto step = [&](int offset) {
      const Cell from = moved(cell, axis, way * offset);
      const Cell to = moved(from, axis, way);
      return is_inside(from) && is_inside(to) ? std::abs(std::log(conductivity(to) / conductivity(from))) : 0;
    };
    return step(0) > std::min(sure_jump, lone_jump_ratio * std::max(step(-1), step(1)));
  }

  /// How far the solution is smooth from `home`, one way along an axis.
  [[nodiscard]] int smooth_cells(Cell home, int axis, int way) const {
    int count = 0;
    for (Cell cell = home; count < reach; cell = moved(cell, axis, way), ++count) {
      const Cell next = moved(cell, axis, way);
      if (!is_inside(next) || is_held(next) != is_held(home) || is_jump(cell, axis, way)) break;
    }
    return count;
  }

  /// What is known where a smooth run of cells ends. `inward` holds their values, from `last` on.
  [[nodiscard]] LinePoint end_point(int axis, int way, Position position, Cell last,
                                    std::span<const double> inward, const Values& values) const {
    const double face = position[axis] = last[axis] + 0.5 * way;
    if (is_held(last)) return {face, inward[0]};
    if (const ProbedBoundary* met = boundary(last, axis, way)) {
      if (met->kind == Wall::Kind::value) return {face, datum(*met, position, 0)};
      const auto slope = [&](double u) { return field_.grid.spacing * datum(*met, position, u); };
      return {face, value_on_wall(inward, slope, bulge_)};
    }
    const Cell next = moved(last, axis, way);
    if (is_held(next)) return {1.0 * next[axis], values(next)};
    // Between two materials the flux is continuous.
    const double share = conductivity(next) / (conductivity(last) + conductivity(next));
    return {face, std::lerp(inward[0], values(next), share)};
  }

  [[nodiscard]] std::vector<LinePoint> smooth_run(int axis, Cell home, const Values& values) const {
    std::vector<LinePoint> points;
    const int last = smooth_cells(home, axis, 1);
    for (int offset = -smooth_cells(home, axis, -1); offset <= last; ++offset) {
      points.push_back({1.0 * home[axis] + offset, values(moved(home, axis, offset))});
    }
    return points;
  }

  [[nodiscard]] double along(int axis, Position position, Cell home, const Values& values) const {
    std::vector<LinePoint> points = smooth_run(axis, home, values);
    std::vector<double> inward(points.size());
    std::ranges::transform(points, inward.begin(), &LinePoint::value);
    for (const int way : both_ways) {
      if (const int count = smooth_cells(home, axis, way); count < reach) {
        points.insert(way > 0 ? points.end() : points.begin(),
                      end_point(axis, way, position, moved(home, axis, way * count), inward, values));
      }
      std::ranges::reverse(inward);
    }
    return limited_cubic(points, position[axis], bulge_);
  }

  const ProbedField& field_;
  std::array<GridAxis, 2> axes_;
  std::map<int, std::vector<double>> rows_;
  Bulge bulge_ = Bulge::none;
};

}  // namespace

double interpolate(const ProbedField& field, const Probe& point) {
  Interpolator interpolator(field);
  const Position position = interpolator.position_of(point);
  const bool is_in_shape = field.is_in_shape && field.is_in_shape(point.x, point.y);
  const std::vector<Cell> homes = interpolator.nearest_cells(position, is_in_shape ? 1 : 0);
  if (homes.empty()) {
    const char* fault = is_in_shape ? "where the domain is thinner than a cell; use more cells"
                                    : "outside the domain; move it";
    throw InputError(point.where,
                     fmt::format(R"(probe "{}" at ({}, {}) is {})", point.name, point.x, point.y, fault));
  }
  double sum = 0;
  for (const Cell home : homes) sum += interpolator.value_at(position, home);
  return sum / static_cast<double>(homes.size());
}

}  // namespace equipde
