// The engine's device interface: planes of cell values, advanced by many time levels per pass over memory.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/ghosts.hpp"
#include "kernels/grid.hpp"
#include "kernels/program.hpp"

namespace equipde {

/// One value per cell, in its sweeper's memory and layout. Advancing never changes a plane's cells, so
/// keeping a copy of the handle keeps that state.
using Plane = std::shared_ptr<std::byte>;
using Slots = std::vector<Plane>;

/// One application of a program.
struct Level {
  /// Must stay alive and unchanged as long as the sweeper, which caches what it derives from it.
  const Program* program = nullptr;
  std::span<const double> scalars;
  /// Per unknown, at least as wide as the program's reach. Levels share the pointer while the walls do not
  /// change.
  std::shared_ptr<const std::vector<Ghosts>> ghosts;
  std::uint64_t random_key = 0;
};

/// Least and greatest of some values; both are NaN if any value is.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(const Extent& other) {
    low = apply(Op::min, low, other.low);
    high = apply(Op::max, high, other.high);
  }
  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] double magnitude() const { return apply(Op::max, -low, high); }
  [[nodiscard]] bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
};

inline Extent extent_of(std::span<const double> values) {
  Extent extent;
  for (const double value : values) extent.include({value, value});
  return extent;
}

struct SweeperSetup {
  Grid grid;
  Precision precision = Precision::f64;
  int reach = 0;  ///< The largest reach of any program that will run.
  int depth = 0;  ///< Levels per pass over memory; 0 chooses. Results do not depend on it.
  /// Extents cover the rows from the first of these up to the second.
  std::array<int, 2> watched_rows{0, std::numeric_limits<int>::max()};
};

class Sweeper {
 public:
  virtual ~Sweeper() = default;

  /// A plane whose values are yet to be written.
  [[nodiscard]] virtual Plane make_plane() = 0;

  /// Both move whole rows, packed, from `first_row` on.
  virtual void write_rows(const Plane& plane, int first_row, std::span<const double> values) = 0;
  virtual void read_rows(const Plane& plane, int first_row, std::span<double> values) = 0;

  /// One sum for each row from `first_row` on, carried in more than double precision. The order of its terms
  /// depends on the row's length alone.
  virtual void sum_rows(const Plane& plane, int first_row, std::span<double> sums) = 0;

  /// Keeps a written plane for good, and returns the index by which `Given` names it.
  virtual int keep(Plane plane) {
    given_.push_back(std::move(plane));
    return static_cast<int>(given_.size()) - 1;
  }

  /// Runs the levels in order, leaves the last one's outputs in `slots`, and returns the extents of the last
  /// one's watched values once the work is done. A plane that one level feeds to a stencil and hands on must
  /// not feed a stencil again in the same call.
  virtual std::vector<Extent> advance(Slots& slots, std::span<const Level> levels) = 0;

  /// Brings up to date the rows of a plane that are copies of other processes' rows, if there are any.
  virtual void refresh_halo(const Plane& /*plane*/) {}

 protected:
  [[nodiscard]] const Slots& given() const { return given_; }

 private:
  Slots given_;
};

/// Hands out planes, reusing those that nobody else holds any more.
class PlanePool {
 public:
  explicit PlanePool(std::function<Plane()> allocate) : allocate_(std::move(allocate)) {}

  [[nodiscard]] Plane take() {
    for (const Plane& plane : planes_) {
      if (plane.use_count() == 1) return plane;
    }
    return planes_.emplace_back(allocate_());
  }

 private:
  std::function<Plane()> allocate_;
  std::vector<Plane> planes_;
};

}  // namespace equipde
