#include "solver/readout/probe_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "kernels/sweeper.hpp"
#include "solver/readout/line_interpolation.hpp"

namespace equipde::probing {
namespace {

constexpr int reach = 3;
constexpr int halvings = 30;

class QuadraticFit {
 public:
  QuadraticFit(Position centre, double base) : centre_(centre), base_(base) {
    // Where too few cells decide it, as in a thin strip, the fit is the flattest one.
    normal_.diagonal() << 0, 1e-12, 1e-12, 1e-9, 2e-9, 1e-9;
  }

  void add(Position position, double value) {
    const double x = position[0] - centre_[0];
    const double y = position[1] - centre_[1];
    const double weight = std::pow(0.25 + x * x + y * y, -3);
    const Terms terms{1, x, y, x * x, x * y, y * y};
    normal_ += weight * terms * terms.transpose();
    right_ += weight * (value - base_) * terms;
    allow(value);
  }

  void allow(double value) { range_.include({value, value}); }

  [[nodiscard]] double at_centre() const {
    return std::clamp(base_ + normal_.ldlt().solve(right_)[0], range_.low, range_.high);
  }

 private:
  using Terms = Eigen::Matrix<double, 6, 1>;

  Position centre_;
  double base_;
  Eigen::Matrix<double, 6, 6> normal_ = Eigen::Matrix<double, 6, 6>::Zero();
  Terms right_ = Terms::Zero();
  Extent range_;
};

/// The first point that is not free, on the way from a free cell to a neighbour that is not.
Position crossing(const Surroundings& around, Cell cell, int axis, int way) {
  double inside = 0;
  double outside = way;
  for (int halving = 0; halving < halvings; ++halving) {
    const double middle = (inside + outside) / 2;
    (around.is_free(moved(centre_of(cell), axis, middle)) ? inside : outside) = middle;
  }
  return moved(centre_of(cell), axis, outside);
}

/// Adds what is known where the solution stops being smooth, past one face of a cell.
void add_outline(const Surroundings& around, Cell cell, int axis, int way, QuadraticFit& fit) {
  const Cell next = moved(cell, axis, way);
  const double own = around.value(cell);
  const Position face = moved(centre_of(cell), axis, 0.5 * way);
  if (around.is_free(next)) return fit.add(face, around.interface_value(cell, own, next, around.value(next)));

  const bool is_wall = !around.is_on_grid(next);
  const Position end = is_wall ? face : crossing(around, cell, axis, way);
  const std::optional<double> held = around.held_value(end);
  if (held && around.is_in_domain(end)) return fit.add(end, *held);
  const ProbedBoundary& boundary = is_wall ? around.wall(axis, way) : around.edge();
  if (boundary.kind == Wall::Kind::value) return fit.add(end, around.datum(boundary, end));
  // The outline is at most a whole cell away, which is twice as far as a wall.
  fit.allow(
      value_on_wall({&own, 1}, [&](double u) { return 2 * around.datum(boundary, end, u); }, Bulge::none));
}

}  // namespace

double fitted_value(const Surroundings& around, Position position, Cell home) {
  QuadraticFit fit(position, around.value(home));
  std::vector<Cell> cells{home};
  for (std::size_t done = 0; done < cells.size(); ++done) {
    const Cell cell = cells[done];
    fit.add(centre_of(cell), around.value(cell));
    for (const int axis : both_axes) {
      for (const int way : both_ways) {
        const Cell next = moved(cell, axis, way);
        if (std::abs(next[axis] - home[axis]) > reach) continue;
        if (!around.is_smooth(cell, axis, way)) {
          add_outline(around, cell, axis, way, fit);
        } else if (std::ranges::find(cells, next) == cells.end()) {
          cells.push_back(next);
        }
      }
    }
  }
  return fit.at_centre();
}

}  // namespace equipde::probing
