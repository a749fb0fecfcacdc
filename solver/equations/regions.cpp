#include "solver/equations/regions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/error.hpp"
#include "solver/equations/region_sampler.hpp"

namespace equipde {
namespace {

/// In cells: the circle on which the outline's direction is read.
constexpr double tangent_radius = 1e-3;
/// In cells: how far inside a region its data are read.
constexpr double inset = 1e-8;

/// A picture's outline is smoothed by a Gaussian of this width, within this many cells.
constexpr double smoothing_width = 1.25;
constexpr int smoothing_reach = 5;

bool is_set(double value) { return std::abs(value) > 0; }

/// Finds the cuts of one region. Positions count cells from the first one's centre.
class Outline {
 public:
  Outline(const Grid& grid, Expr region)
      : grid_(grid), region_(grid, region), is_picture_(region.depends(on_cell_data)) {}

  [[nodiscard]] Cut cut(std::size_t cell, int x, int y, Offset way) {
    const bool own_side = covers(x, y);
    const auto is_own = [&](double i, double j) { return covers(i, j) == own_side; };
    const double distance = turning_point([&](double s) { return is_own(x + s * way.dx, y + s * way.dy); });
    const double i = x + distance * way.dx;
    const double j = y + distance * way.dy;

    // The outline leaves a small circle around the cut at two angles, one on each side of `way`.
    const auto is_own_at = [&](double angle) {
      const double along = -tangent_radius * std::cos(angle);
      const double across = tangent_radius * std::sin(angle);
      return is_own(i + along * way.dx - across * way.dy, j + along * way.dy + across * way.dx);
    };
    const auto exit = [&](double half_turn) {
      return half_turn * turning_point([&](double s) { return is_own_at(s * half_turn); });
    };
    constexpr double pi = std::numbers::pi;
    const double cosine = is_picture_ ? smoothed_cosine(x, y, way) : std::cos((exit(pi) + exit(-pi)) / 2);
    const auto at = [&](double s) { return region_.point(x + s * way.dx, y + s * way.dy); };
    const double inside = distance + (own_side ? -inset : inset);
    const double in_cell = own_side ? std::min(inside, 0.5 - inset) : std::max(inside, 0.5 + inset);
    return {cell,
            at(inside),
            at(in_cell),
            1 / std::max(distance, least_distance),
            cosine,
            distance * cosine,
            way.dx != 0 ? Axis::x : Axis::y};
  }

 private:
  bool covers(double i, double j) { return region_.covers(i, j); }

  /// A picture has only its staircase, so its normal is the gradient of a blurred copy.
  double smoothed_cosine(int x, int y, Offset way) {
    double along_sum = 0;
    double across_sum = 0;
    for (int along = 1 - smoothing_reach; along <= smoothing_reach; ++along) {
      for (int across = -smoothing_reach; across <= smoothing_reach; ++across) {
        if (!covers(grid_.x.fold(x + along * way.dx - across * way.dy),
                    grid_.y.fold(y + along * way.dy + across * way.dx)))
          continue;
        const double weight = std::exp(-std::pow(std::hypot(along - 0.5, across) / smoothing_width, 2) / 2);
        along_sum += weight * (along - 0.5);
        across_sum += weight * across;
      }
    }
    const double size = std::hypot(along_sum, across_sum);
    return size > 1e-9 ? std::abs(along_sum) / size : 1;
  }

  const Grid& grid_;
  RegionSampler region_;
  bool is_picture_;
};

}  // namespace

Regions::Regions(const Block& block, const std::optional<Located<Expr>>& domain,
                 std::span<const Located<Expr>> held)
    : block_(block), owners_(block.grid.cell_count(), free), cuts_(first_held + held.size()) {
  const Grid& grid = block.grid;
  std::vector<std::optional<Outline>> outlines(cuts_.size());
  for (int owner = domain ? outside : first_held; owner < owner_count(); ++owner) {
    const Located<Expr>& region = owner == outside ? *domain : held[owner - first_held];
    const Field cells = sample_cells(region.value, grid);
    bool has_cells = false;
    for (std::size_t cell = 0; cell < owners_.size(); ++cell) {
      const bool is_covered = is_set(cells.values[cell]) && owners_[cell] != outside;
      has_cells = has_cells || is_covered;
      if (is_covered == (owner != outside)) owners_[cell] = owner;
    }
    if (!block.processes.any(has_cells)) {
      throw InputError(
          region.where,
          owner == outside
              ? "the domain covers no cell's centre; widen it, or use more cells"
              : "the held region covers no cell's centre in the domain; widen it, or use more cells");
    }
    outlines[owner].emplace(block.whole, region.value);
  }

  const auto owner_at = [&](int x, int y) {
    return owners_[static_cast<std::size_t>(grid.y.fold(y)) * grid.x.cells + grid.x.fold(x)];
  };
  for (int y = 0; y < grid.y.cells; ++y) {
    for (int x = 0; x < grid.x.cells; ++x) {
      if (owner_at(x, y) != free) continue;
      for (const Offset way : face_offsets) {
        const int beyond = owner_at(x + way.dx, y + way.dy);
        if (beyond != free)
          cuts_[beyond].push_back(outlines[beyond]->cut(block.first_cell(y) + x, x, grid.whole_row(y), way));
      }
    }
  }
  for (const std::vector<Cut>& cuts : cuts_) has_outline_.push_back(block.processes.any(!cuts.empty()));
}

CellData Regions::indicator(int owner) const {
  Field cells(block_.grid.x.cells, block_.grid.y.cells);
  std::ranges::transform(owners_, cells.values.begin(), [&](int own) { return own == owner ? 1.0 : 0.0; });
  return {block_.grid, std::move(cells)};
}

void Regions::fill_outside(Field& cells) const {
  std::optional<double> inside;
  for (std::size_t cell = block_.first_cell(block_.own.begin); !inside && block_.owns(cell); ++cell) {
    if (owners_[cell] != outside) inside = cells.values[cell];
  }
  const double value = *block_.processes.first(inside);
  for (std::size_t cell = 0; cell < owners_.size(); ++cell) {
    if (owners_[cell] == outside) cells.values[cell] = value;
  }
}

}  // namespace equipde
