#include "solver/expressions/quadrature.hpp"

#include <array>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

namespace equipde {
namespace {

/// On the gap between two rules, relative to the whole integral. Where the data are smooth, the error of the
/// better rule is far smaller.
constexpr double tolerance = 1e-7;

constexpr std::size_t most_switches = 128;
/// Within this share of a segment from one switch, no pair of others is sought that would undo each other.
constexpr double near_a_switch = 1.0 / 64;
/// Of a piece, the share at each end that its nodes there are trusted to see.
constexpr double seen_from_the_ends = 1e-3;
/// A small feature is closed in on until this many boxes cover it.
constexpr std::size_t most_boxes_on_a_feature = 64;
/// Enough to corner a peak a billionth of a cell wide.
constexpr int most_splits_in_piece = 96;
constexpr std::size_t least_cells_for_threads = 256;

/// On [-1, 1]: Lobatto's rule of degree 5, and Kronrod's extension of degree 9. They have nodes at the ends,
/// so no step passes outside them.
struct LobattoNode {
  double position, coarse, fine;
  double odd;  ///< Gives 0 up to degree 4. It shows a kink at which the two rules agree by chance.
};
constexpr std::array<LobattoNode, 7> lobatto{
    {{-1, 1.0 / 6, 11.0 / 210, -0.01},
     {-0.816496580927726, 0, 72.0 / 245, 0.02099562636671296},
     {-0.4472135954999579, 5.0 / 6, 125.0 / 294, -0.015971914124998505},
     {0, 0, 16.0 / 35, 0},
     {0.4472135954999579, 5.0 / 6, 125.0 / 294, 0.015971914124998505},
     {0.816496580927726, 0, 72.0 / 245, -0.02099562636671296},
     {1, 1.0 / 6, 11.0 / 210, 0.01}}};

struct GaussNode {
  double position, weight;
};
constexpr std::array<GaussNode, 2> gauss_2{{{-0.5773502691896257, 0.5}, {0.5773502691896257, 0.5}}};
constexpr std::array<GaussNode, 3> gauss_3{
    {{-0.7745966692414834, 5.0 / 18}, {0, 8.0 / 18}, {0.7745966692414834, 5.0 / 18}}};

Axis other(Axis axis) { return axis == Axis::x ? Axis::y : Axis::x; }

std::array<Interval, 2> halves(Interval span) {
  return {{{span.low, span.middle()}, {span.middle(), span.high}}};
}

/// The box's cross-section at a position from -1 to 1 along an axis.
Box slice(const Box& box, Axis axis, double position) {
  const Interval span = box.along(axis);
  const double at = std::clamp(span.middle() + position * span.width() / 2, span.low, span.high);
  return box.with(axis, {at, at});
}

double excess(Interval range, Interval seen) {
  return range.is_empty() ? 0 : std::max(range.high - seen.high, seen.low - range.low);
}

bool has_pole(const Bounds& range) { return range.is_unbounded() && !range.may_jump; }

void descend_from(const Tiling::Patch& patch, const std::function<bool(const Tiling::Patch&)>& enters) {
  if (!enters(patch) || patch.longest() == 1) return;
  Tiling::Patch first = patch;
  Tiling::Patch second = patch;
  if (patch.right - patch.left == patch.longest()) {
    first.right = second.left = (patch.left + patch.right) / 2;
  } else {
    first.top = second.bottom = (patch.bottom + patch.top) / 2;
  }
  descend_from(first, enters);
  descend_from(second, enters);
}

}  // namespace

Tiling Tiling::of_cells(const Grid& whole) {
  const auto faces = [&](const GridAxis& axis) {
    std::vector<double> edges(axis.cells + 1);
    for (int face = 0; face <= axis.cells; ++face) edges[face] = axis.low + face * whole.spacing;
    return edges;
  };
  return {faces(whole.x), faces(whole.y)};
}

void Tiling::descend(const std::function<bool(const Patch&)>& enters) const {
  descend_from({0, static_cast<int>(x.size()) - 1, 0, static_cast<int>(y.size()) - 1}, enters);
}

Quadrature::Quadrature(Expr formula, const Box& whole, Options options)
    : intervals_(formula),
      values_(formula),
      options_(options),
      resolution_(4 * std::numeric_limits<double>::epsilon() *
                  std::max(whole.x.magnitude(), whole.y.magnitude())) {}

Box Quadrature::inside(const Box& box) const {
  const auto inset = [&](Interval span) {
    return span.widened(-std::min(8 * resolution_, span.width() / 4));
  };
  return {inset(box.x), inset(box.y)};
}

Bounds Quadrature::bounds(const Box& box) {
  ++findings_.work;
  return intervals_(box);
}

Quadrature::Average Quadrature::at_centre(const Box& box) {
  ++findings_.work;
  const double value = values_(box.x.middle(), box.y.middle());
  return std::isfinite(value) ? Average{value, 1, {value, value}} : Average{};
}

Interval Quadrature::reached(const Box& box, Interval seen, double margin, int most_splits) {
  struct Candidate {
    double promise;
    int depth;
    Box box;
    Interval range;

    bool operator<(const Candidate& rival) const {
      return std::tie(promise, depth) < std::tie(rival.promise, rival.depth);
    }
  };
  std::priority_queue<Candidate> candidates;
  const auto consider = [&](const Box& part, int depth) {
    const Bounds range = bounds(part);
    if (!(excess(range, seen) > margin)) return;
    if (!has_pole(range)) seen.include(at_centre(part).seen);
    // What is unbounded waits for the rest, and is taken from the largest down.
    const bool waits = range.is_unbounded();
    candidates.push({waits ? 0 : excess(range, seen), waits ? -depth : depth, part, range});
  };
  consider(box, 0);
  for (int splits = 0; splits < most_splits && !candidates.empty();) {
    const Candidate best = candidates.top();
    candidates.pop();
    const Axis axis = best.box.x.width() >= best.box.y.width() ? Axis::x : Axis::y;
    if (!(excess(best.range, seen) > margin) || best.box.along(axis).width() < 8 * resolution_) continue;
    for (const Interval half : halves(best.box.along(axis)))
      consider(best.box.with(axis, half), std::abs(best.depth) + 1);
    ++splits;
  }
  return seen;
}

/// Bounds may be loose, so only a value that is found counts.
bool Quadrature::hides_more(const Box& box, const Bounds& range, Interval seen, double slack) {
  const double margin = slack * seen.width() + tolerance * seen.magnitude() + options_.negligible;
  return excess(range, seen) > margin &&
         excess(reached(box, seen, margin, most_splits_in_piece), seen) > margin;
}

/// All brackets are halved together, so that a mirror image is treated alike even when the work runs out.
/// Once they are narrow, those whose ends take different branches need no bounds, which may be loose.
std::vector<Interval> Quadrature::between_switches(Axis axis, const Box& segment) {
  struct Bracket : Interval {
    std::uint64_t low_branch, high_branch;
  };
  const auto branch_at = [&](double position) {
    ++findings_.work;
    return intervals_.branch_at(segment.with(axis, {position, position}));
  };
  const Interval whole = segment.along(axis);
  if (!bounds(segment).may_switch()) return {whole};
  std::vector<Bracket> brackets{{whole, branch_at(whole.low), branch_at(whole.high)}};
  std::vector<Bracket> next;
  double width = whole.width();
  while (width > resolution_ && !brackets.empty() && brackets.size() <= most_switches &&
         findings_.work < options_.most_work) {
    next.clear();
    for (const Bracket& bracket : brackets) {
      const bool is_cornered =
          width < near_a_switch * whole.width() && bracket.low_branch != bracket.high_branch;
      const auto [low, high] = halves(bracket);
      const std::uint64_t middle = branch_at(low.high);
      for (const Bracket& half :
           {Bracket{low, bracket.low_branch, middle}, Bracket{high, middle, bracket.high_branch}}) {
        if (is_cornered ? half.low_branch != half.high_branch : bounds(segment.with(axis, half)).may_switch())
          next.push_back(half);
      }
    }
    std::swap(brackets, next);
    width /= 2;
  }
  std::vector<Interval> spans;
  double start = whole.low;
  const auto close = [&](double end) {
    if (end - start > 4 * resolution_) spans.push_back({start, end});
  };
  for (const Bracket& bracket : brackets) {
    close(bracket.low);
    start = width > resolution_ ? bracket.low : bracket.high;
  }
  close(whole.high);
  return spans;
}

Quadrature::Piece Quadrature::piece(Axis axis, const Box& box, const Integrand& integrand) {
  Piece result{box.along(axis)};
  const double length = result.span.width();
  const Box core = box.with(axis, result.span.widened(-seen_from_the_ends * length));
  const Bounds range = bounds(core);
  const Bounds with_ends = range.is_empty() || range.is_point() ? bounds(box) : range;
  if (with_ends.is_empty()) return result;
  if (with_ends.is_point() && !with_ends.may_be_nan) {
    const Average all = integrand(slice(box, axis, 0));
    if (all.share == 0) return result;
    return {result.span, length * all.value, length * std::abs(all.value), length, 0, all.seen};
  }
  double gap = 0;
  double skew = 0;
  for (const auto [position, coarse, fine, odd] : lobatto) {
    const Average at = integrand(slice(box, axis, position));
    if (at.share == 0) continue;
    const double weight = at.share * length / 2;
    result.sum += fine * weight * at.value;
    result.size += fine * weight * std::abs(at.value);
    result.measure += fine * weight;
    result.seen.include(at.seen);
    gap += (fine - coarse) * weight * at.value;
    skew += odd * weight * at.value;
  }
  if (length > 16 * resolution_)
    result.error = hides_more(core, range, result.seen, 0.25) ? INFINITY : std::abs(gap) + std::abs(skew);
  return result;
}

std::vector<Quadrature::Piece> Quadrature::refined(Axis axis, const Box& box, std::span<const Interval> spans,
                                                   const Integrand& integrand) {
  std::vector<Piece> pieces;
  for (const Interval span : spans) pieces.push_back(piece(axis, box.with(axis, span), integrand));
  while (findings_.work < options_.most_work) {
    double allowed = options_.negligible * box.along(axis).width();
    for (const Piece& own : pieces) allowed += tolerance * own.size;
    if (std::ranges::none_of(pieces, [&](const Piece& own) { return own.error > allowed; })) break;
    for (const Piece& own : std::exchange(pieces, {})) {
      if (!(own.error > allowed)) {
        pieces.push_back(own);
        continue;
      }
      for (const Interval half : halves(own.span))
        pieces.push_back(piece(axis, box.with(axis, half), integrand));
    }
  }
  return pieces;
}

std::vector<Quadrature::Piece> Quadrature::pieces_along(Axis axis, const Box& segment) {
  const std::vector<Interval> spans = between_switches(axis, segment);
  const auto at = [&](double position) { return at_centre(segment.with(axis, {position, position})).value; };
  for (std::size_t i = 1; i < spans.size(); ++i)
    findings_.largest_jump =
        std::max(findings_.largest_jump, std::abs(at(spans[i].low) - at(spans[i - 1].high)));
  return refined(axis, segment, spans, [this](const Box& point) { return at_centre(point); });
}

Quadrature::Average Quadrature::average_of(std::span<const Piece> pieces) {
  Piece total;
  double length = 0;
  for (const Piece& own : pieces) {
    total.sum += own.sum;
    total.measure += own.measure;
    total.seen.include(own.seen);
    length += own.span.width();
  }
  return total.measure > 0 ? Average{total.sum / total.measure, total.measure / length, total.seen}
                           : Average{};
}

double Quadrature::mean_along(Axis axis, const Box& segment) {
  findings_ = {};
  return average_of(pieces_along(axis, inside(segment))).value;
}

std::optional<double> Quadrature::smooth_mean(const Box& box, const Bounds& range) {
  if (range.may_switch() || range.may_be_nan) return std::nullopt;
  Interval seen;
  const auto by = [&](std::span<const GaussNode> rule) {
    double sum = 0;
    for (const GaussNode& across : rule) {
      const Box line = slice(box, other(options_.lines), across.position);
      double along = 0;
      for (const GaussNode& node : rule) {
        const double value = at_centre(slice(line, options_.lines, node.position)).value;
        along += node.weight * value;
        seen.include(value);
      }
      sum += across.weight * of_line(along);
    }
    return sum;
  };
  const double coarse = by(gauss_2);
  const double fine = by(gauss_3);
  const bool agree = std::abs(fine - coarse) <= 10 * tolerance * std::abs(fine) + options_.negligible;
  return agree && !hides_more(box, range, seen, 1) ? std::optional(fine) : std::nullopt;
}

/// A line's mean changes abruptly where an outline crosses the sides on which the lines end, so the pieces of
/// those two sides are the first strips.
double Quadrature::mean_of_lines(const Box& box) {
  const Axis lines = options_.lines;
  const Axis across = other(lines);
  const std::vector<Piece> low_side = pieces_along(across, slice(box, lines, -1));
  const std::vector<Piece> high_side = pieces_along(across, slice(box, lines, 1));
  std::vector<Interval> strips;
  for (auto a = low_side.begin(), b = high_side.begin(); a != low_side.end() && b != high_side.end();) {
    const Interval shared{std::max(a->span.low, b->span.low), std::min(a->span.high, b->span.high)};
    if (shared.width() > 4 * resolution_) strips.push_back(shared);
    ++(a->span.high < b->span.high ? a : b);
  }
  const auto line_mean = [&](const Box& line) {
    Average average = average_of(pieces_along(lines, line));
    average.value = of_line(average.value);
    return average;
  };
  return average_of(refined(across, box, strips, line_mean)).value;
}

std::optional<Box> Quadrature::small_feature(const Box& box) {
  std::vector<Box> parts{box};
  while (!parts.empty() && parts.size() < most_boxes_on_a_feature &&
         parts.front().x.width() > 64 * resolution_) {
    for (const Box& part : std::exchange(parts, {})) {
      for (const Interval x : halves(part.x)) {
        for (const Interval y : halves(part.y)) {
          if (bounds({x, y}).width() > options_.negligible) parts.push_back({x, y});
        }
      }
    }
  }
  Box hull;
  for (const Box& part : parts) {
    hull.x.include(part.x);
    hull.y.include(part.y);
  }
  const bool is_small = hull.x.width() < 0.49 * box.x.width() && hull.y.width() < 0.49 * box.y.width();
  return is_small && !parts.empty() ? std::optional(hull) : std::nullopt;
}

bool Quadrature::is_undecidable(const Box& box) {
  const auto speck = [](Interval span, double share) {
    const double point = std::lerp(span.low, span.high, share);
    return Interval{point, point}.widened(1e-8 * span.width());
  };
  // Near the corners and the middle, on no line that a formula would single out.
  constexpr std::array<std::array<double, 2>, 5> shares{
      {{0.00113, 0.00271}, {0.99817, 0.00347}, {0.00419, 0.99859}, {0.99683, 0.99937}, {0.48713, 0.52391}}};
  return std::ranges::any_of(shares, [&](const auto& share) {
    return bounds({speck(box.x, share[0]), speck(box.y, share[1])}).may_switch();
  });
}

double Quadrature::sampled_mean(const Box& box) {
  // A Fibonacci lattice, which favours no direction.
  constexpr int points = 233;
  constexpr int stride = 144;
  double sum = 0;
  int defined = 0;
  for (int i = 0; i < points; ++i) {
    const double value = values_(std::lerp(box.x.low, box.x.high, (i + 0.5) / points),
                                 std::lerp(box.y.low, box.y.high, (i * stride % points + 0.5) / points));
    if (!std::isfinite(value)) continue;
    sum += value;
    ++defined;
  }
  return defined > 0 ? of_line(sum / defined) : NAN;
}

double Quadrature::mean(const Box& cell) {
  findings_ = {};
  if (has_pole(bounds(cell))) return of_line(at_centre(cell).value);
  const Box box = inside(cell);
  const Bounds range = bounds(box);
  if (has_pole(range)) return of_line(at_centre(cell).value);
  if (range.may_switch() && is_undecidable(box)) return sampled_mean(box);
  const std::optional<double> smooth = smooth_mean(box, range);
  if (smooth) return *smooth;
  const std::optional<Box> feature =
      options_.inverts_lines || range.may_be_nan ? std::nullopt : small_feature(box);
  if (!feature) return mean_of_lines(box);
  const auto far_end = [](Interval all, Interval part) {
    const double end = part.middle() < all.middle() ? all.high : all.low;
    return Interval{end, end};
  };
  const double around = at_centre({far_end(box.x, feature->x), far_end(box.y, feature->y)}).value;
  const double share = feature->x.width() / cell.x.width() * (feature->y.width() / cell.y.width());
  return around + share * (mean_of_lines(*feature) - around);
}

void Quadrature::add_means(const Tiling& tiling, std::span<const int> rows, Field& sums) {
  std::vector<std::pair<int, int>> targets;  // a row of the tiling, and one of the sums
  targets.reserve(rows.size());
  for (int j = 0; j < std::ssize(rows); ++j) targets.emplace_back(rows[j], j);
  std::ranges::sort(targets);
  const auto targets_of = [&](const Tiling::Patch& patch) {
    return std::span(std::ranges::lower_bound(targets, std::pair(patch.bottom, 0)),
                     std::ranges::lower_bound(targets, std::pair(patch.top, 0)));
  };
  const auto add = [&](const Tiling::Patch& patch, double value) {
    if (value == 0) return;
    for (const auto& [row, j] : targets_of(patch)) {
      for (int i = patch.left; i < patch.right; ++i) sums.at(i, j) += value;
    }
  };

  std::vector<Tiling::Patch> cells;
  tiling.descend([&](const Tiling::Patch& patch) {
    if (targets_of(patch).empty()) return false;
    findings_ = {};
    const Bounds range = bounds_inside(tiling.box(patch));
    if (range.width() <= options_.negligible) {
      add(patch, of_line(range.is_empty() ? NAN : std::clamp(0.0, range.low, range.high)));
      return false;
    }
    if (patch.longest() == 1) cells.push_back(patch);
    return true;
  });
#pragma omp parallel if (cells.size() >= least_cells_for_threads)
  {
    Quadrature own = *this;
#pragma omp for schedule(dynamic, 16)
    for (const Tiling::Patch& cell : cells) add(cell, own.mean(tiling.box(cell)));
  }
}

}  // namespace equipde
