// Means of a formula in x and y over boxes and segments, whatever jumps and narrow peaks it has in them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "solver/expressions/intervals.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {

/// The boxes between two ascending lists of edges.
struct Tiling {
  /// The boxes in some columns and rows; each range ends before its second number.
  struct Patch {
    int left, right, bottom, top;

    [[nodiscard]] int longest() const { return std::max(right - left, top - bottom); }
  };

  std::vector<double> x;
  std::vector<double> y;

  [[nodiscard]] static Tiling of_cells(const Grid& whole);

  [[nodiscard]] Box whole() const { return {{x.front(), x.back()}, {y.front(), y.back()}}; }
  [[nodiscard]] Box box(const Patch& patch) const {
    return {{x[patch.left], x[patch.right]}, {y[patch.bottom], y[patch.top]}};
  }
  /// Visits the whole, and then both halves of each patch of several boxes for which `enters` is true.
  void descend(const std::function<bool(const Patch&)>& enters) const;
};

/// Along a line, bounds find the switches, and an adaptive Gauss-Lobatto rule takes the pieces between them.
/// A box is the same integral over its lines. A mean covers the part where the formula is finite, and is NaN
/// if there is none. It depends on its box alone, and takes a limited amount of work.
class Quadrature {
 public:
  struct Options {
    Axis lines = Axis::x;
    /// For a resistance: each line's mean is inverted before they are averaged, which gives a conductance.
    bool inverts_lines = false;
    double negligible = 0;  ///< A change in the formula that need not be followed.
    /// For one mean. A straight jump takes about a thousand values and bounds, and a ring in a cell a
    /// million.
    int most_work = 1 << 21;
  };

  /// What the latest mean met.
  struct Findings {
    double largest_jump = 0;
    int work = 0;  ///< Values and bounds computed.
  };

  /// All boxes lie in or near `whole`, whose coordinates set the round-off of positions.
  Quadrature(Expr formula, const Box& whole, Options options);

  /// A cell with a pole, where there may be no mean, has its centre's value.
  [[nodiscard]] double mean(const Box& cell);
  /// Along `axis`; across it the segment is a point.
  [[nodiscard]] double mean_along(Axis axis, const Box& segment);
  /// Adds the means in row `rows[j]` of the tiling to row j of `sums`. Constant patches are taken whole.
  void add_means(const Tiling& tiling, std::span<const int> rows, Field& sums);

  /// Without what lies on the box's sides, to round-off.
  [[nodiscard]] Bounds bounds_inside(const Box& box) { return bounds(inside(box)); }
  /// Widens `seen` by values found in the box, searching where its bounds are more than `margin` beyond them.
  [[nodiscard]] Interval reached(const Box& box, Interval seen, double margin, int most_splits);
  [[nodiscard]] const Findings& findings() const { return findings_; }

 private:
  /// Of a point, a line or a box: a mean, the share on which it is defined, and the formula's values there.
  struct Average {
    double value = NAN;
    double share = 0;
    Interval seen;
  };

  /// The integrals of an average's value, size and share over a span.
  struct Piece {
    Interval span;
    double sum = 0;
    double size = 0;
    double measure = 0;
    double error = 0;
    Interval seen;
  };

  using Integrand = std::function<Average(const Box& slice)>;

  [[nodiscard]] Box inside(const Box& box) const;
  [[nodiscard]] Bounds bounds(const Box& box);
  [[nodiscard]] Average at_centre(const Box& box);
  [[nodiscard]] double of_line(double mean) const { return options_.inverts_lines ? 1 / mean : mean; }
  [[nodiscard]] bool hides_more(const Box& box, const Bounds& range, Interval seen, double slack);

  [[nodiscard]] std::vector<Interval> between_switches(Axis axis, const Box& segment);
  [[nodiscard]] Piece piece(Axis axis, const Box& box, const Integrand& integrand);
  [[nodiscard]] std::vector<Piece> refined(Axis axis, const Box& box, std::span<const Interval> spans,
                                           const Integrand& integrand);
  [[nodiscard]] std::vector<Piece> pieces_along(Axis axis, const Box& segment);
  [[nodiscard]] static Average average_of(std::span<const Piece> pieces);
  [[nodiscard]] std::optional<double> smooth_mean(const Box& box, const Bounds& range);
  /// Whether bounds allow a switch on a whole area, as for `max(x, y) == x`, so that no search would end.
  [[nodiscard]] bool is_undecidable(const Box& box);
  [[nodiscard]] double sampled_mean(const Box& box);
  [[nodiscard]] double mean_of_lines(const Box& box);
  /// A box of less than half the size, around which the formula is level.
  [[nodiscard]] std::optional<Box> small_feature(const Box& box);

  IntervalEvaluator intervals_;
  PointSampler values_;
  Options options_;
  double resolution_;
  Findings findings_;
};

}  // namespace equipde
