#include "solver/expressions/aliasing.hpp"

#include <array>
#include <numbers>

#include "solver/expressions/quadrature.hpp"

namespace equipde {
namespace {

/// Relative to the amplitude: the least jump that counts, the change within a patch that can hide nothing of
/// note, and how far beyond all samples a value must be. Waves that the grid holds stay within 0.25.
constexpr double least_jump = 1e-6;
constexpr double quiet_change = 0.02;
constexpr double least_hidden_peak = 0.3;

/// The 16th difference of values half a cell apart. It passes a wave of one cell whole, and 2⁻⁸ of a wave of
/// two cells. The limit is just above the latter, and a Gaussian reaches it when its deviation is 2/3 of a
/// cell, where its centres' values miss its total by 0.06%.
constexpr int filter_reach = 8;
constexpr double largest_resolved_response = 1.1 / 256 / 2;
constexpr auto filter = [] {
  std::array<double, 2 * filter_reach + 1> weights{1.0 / (1 << 2 * filter_reach)};
  for (int i = 1; i <= 2 * filter_reach; ++i) weights[i] = -weights[i - 1] * (2 * filter_reach + 1 - i) / i;
  return weights;
}();

constexpr int tile_cells = 32;
constexpr int most_splits = 256;

/// Data are too fine if most of some scattered cells take the work of dozens of jumps.
constexpr int trial_cells = 15;
constexpr int most_work_throughout = 1 << 15;

class Survey {
 public:
  Survey(Expr formula, const Grid& whole)
      : formula_(formula),
        spacing_(whole.spacing),
        cells_(Tiling::of_cells(whole)),
        amplitude_(amplitude_of(formula, whole)),
        intervals_(formula),
        quadrature_(formula, cells_.whole(), {.negligible = least_jump * least_jump * amplitude_}) {}

  [[nodiscard]] bool has_jump_inside_a_cell(cpu::Range rows) {
    return any_patch(
        rows, 1, [](const Bounds& range) { return range.may_jump && !range.is_point(); },
        [&](const Tiling::Patch& cell) {
          static_cast<void>(quadrature_.mean(cells_.box(cell)));
          return quadrature_.findings().largest_jump > least_jump * amplitude_;
        });
  }

  [[nodiscard]] bool has_fine_detail(cpu::Range rows) {
    return any_patch(
        rows, tile_cells, [&](const Bounds& range) { return range.width() > quiet_change * amplitude_; },
        [&](const Tiling::Patch& tile) { return is_unresolved(tile); });
  }

  [[nodiscard]] bool is_too_fine_throughout() {
    Quadrature limited(
        formula_, cells_.whole(),
        {.negligible = least_jump * least_jump * amplitude_, .most_work = most_work_throughout});
    int costly = 0;
    for (int trial = 0; trial < trial_cells; ++trial) {
      const auto pick = [](const std::vector<double>& edges, double share) {
        return static_cast<int>((share - std::floor(share)) * static_cast<double>(edges.size() - 1));
      };
      const int i = pick(cells_.x, (trial + 0.5) / trial_cells);
      const int j = pick(cells_.y, trial * std::numbers::phi);
      static_cast<void>(limited.mean(cells_.box({i, i + 1, j, j + 1})));
      costly += limited.findings().work >= most_work_throughout ? 1 : 0;
    }
    return 4 * costly > 3 * trial_cells;
  }

 private:
  /// Whether `holds` for a patch of at most this size, among those whose bounds are suspect.
  bool any_patch(cpu::Range rows, int size, const std::function<bool(const Bounds&)>& is_suspect,
                 const std::function<bool(const Tiling::Patch&)>& holds) {
    bool found = false;
    cells_.descend([&](const Tiling::Patch& patch) {
      if (found || patch.top <= rows.begin || patch.bottom >= rows.end) return false;
      if (!is_suspect(quadrature_.bounds_inside(cells_.box(patch)))) return false;
      if (patch.longest() > size) return true;
      found = holds(patch);
      return false;
    });
    return found;
  }

  /// Half a cell apart, and as far past both ends as the filter reaches.
  [[nodiscard]] std::vector<double> lattice(double start, int cells) const {
    std::vector<double> points(2 * (cells + filter_reach) + 1);
    for (int i = 0; i < std::ssize(points); ++i) points[i] = start + (i - filter_reach) * spacing_ / 2;
    return points;
  }

  [[nodiscard]] bool has_pole(const Tiling& lattice) {
    bool found = false;
    lattice.descend([&](const Tiling::Patch& patch) {
      const Bounds range = intervals_(lattice.box(patch));
      found = found || (patch.longest() == 1 && range.is_unbounded() && !range.may_jump);
      return !found && range.is_unbounded();
    });
    return found;
  }

  /// Near a pole, as of a coefficient 1/x, no grid is fine enough and centres are the rule.
  [[nodiscard]] bool is_unresolved(const Tiling::Patch& tile) {
    const Box box = cells_.box(tile);
    const Tiling points{lattice(box.x.low, tile.right - tile.left),
                        lattice(box.y.low, tile.top - tile.bottom)};
    if (has_pole(points)) return false;
    Field values(static_cast<int>(points.x.size()), static_cast<int>(points.y.size()));
    if (!sampler_) sampler_.emplace(formula_);
    sampler_->sample(points.x, points.y, 0, values.values);

    Interval seen;
    for (int j = filter_reach; j < values.ny - filter_reach; ++j) {
      for (int i = filter_reach; i < values.nx - filter_reach; ++i) {
        if (std::isfinite(values.at(i, j))) seen.include(values.at(i, j));
      }
    }
    const double amplitude = std::max({amplitude_, seen.width(), least_jump * seen.magnitude()});
    const double margin = least_hidden_peak * amplitude;
    const Interval found = quadrature_.reached(box, seen, margin, most_splits);
    if (!seen.is_empty() && (found.high > seen.high + margin || found.low < seen.low - margin)) return true;

    // A jump on a face passes the filter too, but is no fault.
    const auto is_rough = [&](int i, int j, Offset way) {
      double response = 0;
      for (int k = -filter_reach; k <= filter_reach; ++k)
        response += filter[k + filter_reach] * values.at(i + k * way.dx, j + k * way.dy);
      const int di = filter_reach * way.dx;
      const int dj = filter_reach * way.dy;
      return std::abs(response) > largest_resolved_response * amplitude &&
             !intervals_(points.box({i - di, i + di, j - dj, j + dj})).may_jump;
    };
    for (int j = filter_reach; j < values.ny - filter_reach; ++j) {
      for (int i = filter_reach; i < values.nx - filter_reach; ++i) {
        if (is_rough(i, j, {1, 0}) || is_rough(i, j, {0, 1})) return true;
      }
    }
    return false;
  }

  Expr formula_;
  double spacing_;
  Tiling cells_;
  double amplitude_;
  IntervalEvaluator intervals_;
  Quadrature quadrature_;
  std::optional<Sampler> sampler_;
};

}  // namespace

double amplitude_of(Expr formula, const Grid& whole) {
  const Box box = Tiling::of_cells(whole).whole();
  Quadrature search(formula, box, {});
  // A first look sets the scale, so that the second spends nothing on the last digits of one extreme.
  const Interval first = search.reached(box, {}, 0, most_splits / 4);
  return search.reached(box, first, quiet_change * first.width(), most_splits).width();
}

bool falls_between_centres(Expr formula, const Grid& whole, cpu::Range rows) {
  Survey survey(formula, whole);
  return (survey.has_jump_inside_a_cell(rows) || survey.has_fine_detail(rows)) &&
         !survey.is_too_fine_throughout();
}

}  // namespace equipde
