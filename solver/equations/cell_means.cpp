#include "solver/equations/cell_means.hpp"

#include <algorithm>
#include <cmath>

#include "solver/equations/wall_geometry.hpp"
#include "solver/expressions/aliasing.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/quadrature.hpp"
#include "solver/expressions/separation.hpp"

namespace equipde {
namespace {

/// Relative to a term's amplitude. A peak may be a hundred million times its own cell's mean.
constexpr double negligible_change = 1e-16;

/// How far inside a wall its data are read, in cells, in case a material or the domain ends exactly there.
constexpr double wall_inset = 1e-6;

bool is_finite(double value) { return std::isfinite(value); }

Expr sum_of(std::span<const Expr> terms, std::span<const char> marks, char mark) {
  Expr sum = terms.front().tree->constant(0);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (marks[i] == mark) sum = sum + terms[i];
  }
  return sum;
}

/// For each term. Most are cleared without the region, whose outline may be long.
std::vector<char> need_means(std::span<const Expr> terms, std::optional<Expr> region, const Block& block) {
  const Range rows = block.rows_of(block.processes.rank());
  const auto keep_those_that_do = [&](std::vector<char>& needs, std::optional<Expr> within) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const bool does = needs[i] != 0 && is_profile(terms[i]) &&
                        falls_between_centres(only_within(within, terms[i]), block.whole, rows);
      needs[i] = does ? 1 : 0;
    }
    const std::vector<char> all = block.processes.joined(std::span<const char>(needs));
    for (std::size_t i = 0; i < all.size(); ++i)
      needs[i % needs.size()] = std::max(needs[i % needs.size()], all[i]);
  };
  std::vector<char> needs(terms.size(), 1);
  keep_those_that_do(needs, std::nullopt);
  if (region) keep_those_that_do(needs, region);
  if (std::ranges::count(needs, 1) < 2) return needs;
  // The pieces of a function may jump where it does not.
  const Expr together = only_within(region, sum_of(terms, needs, 1));
  if (!block.processes.any(falls_between_centres(together, block.whole, rows))) std::ranges::fill(needs, 0);
  return needs;
}

/// Means of the terms that need them, in every cell so that their totals are right, plus the other terms'
/// values at the centres. None if no term needs them.
std::optional<Field> means_of(Expr profile, std::optional<Expr> region, const Block& block) {
  const std::vector<Expr> terms = summands_of(profile);
  const std::vector<char> needs = need_means(terms, region, block);
  if (std::ranges::count(needs, 1) == 0) return std::nullopt;

  const Expr section = swept_length(*profile.tree);
  Field means = sample_cells(section * sum_of(terms, needs, 0), block.grid);
  const Tiling cells = Tiling::of_cells(block.whole);
  const std::vector<int> rows = whole_rows(block.grid);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (needs[i] == 0) continue;
    const Expr term = only_within(region, section * terms[i]);
    Quadrature(term, cells.whole(), {.negligible = negligible_change * amplitude_of(term, block.whole)})
        .add_means(cells, rows, means);
  }
  std::ranges::transform(means.values, sample_cells(section, block.grid).values, means.values.begin(),
                         std::divides());
  if (std::ranges::all_of(means.values, is_finite)) return means;
  std::ranges::transform(means.values, sample_cells(profile, block.grid).values, means.values.begin(),
                         [](double mean, double centre) { return is_finite(mean) ? mean : centre; });
  return means;
}

/// A function of the position along a wall that is level around each face's centre. Unlike cell data, it may
/// enter a wall's response to its own value.
Expr along_wall(std::span<const double> faces, const Grid& whole, Axis tangent, Tree& tree) {
  std::vector<double> knots;
  std::vector<double> values;
  for (int face = 0; face < std::ssize(faces); ++face) {
    for (const double offset : {-0.25, 0.25}) {
      knots.push_back(whole.centre(tangent, face) + offset * whole.spacing);
      values.push_back(faces[face]);
    }
  }
  return tree.lookup(std::make_shared<const Curve>(std::move(knots), std::move(values)),
                     tree.coordinate(tangent));
}

}  // namespace

Expr only_within(std::optional<Expr> region, Expr profile) {
  if (!region) return profile;
  const Expr is_inside = call(Op::less, profile.tree->constant(0), call(Op::abs, *region));
  return profile + call(Op::gate, 1 - is_inside, NAN);
}

std::optional<Expr> outline_of(const System& system) {
  return system.shape && is_profile(system.shape->value) ? std::optional(system.shape->value) : std::nullopt;
}

bool needs_means(Expr profile, std::optional<Expr> region, const Block& block) {
  return is_profile(profile) && std::ranges::count(need_means(summands_of(profile), region, block), 1) > 0;
}

std::vector<int> whole_rows(const Grid& grid) {
  std::vector<int> rows(grid.y.cells);
  for (int row = 0; row < grid.y.cells; ++row) rows[row] = grid.whole_row(row);
  return rows;
}

Expr cell_means(Expr written, const System& system) {
  return with_means(written, [&](Expr profile) {
    std::optional<Field> means = means_of(profile, outline_of(system), system.block);
    return means ? profile.tree->cell_data({system.grid, std::move(*means)}) : profile;
  });
}

Expr rate_with_cell_means(Expr written, const System& system) {
  Expr balance = written;
  Expr capacity = written.tree->constant(1);
  for (const Expr divisor : divisors_of(written)) {
    if (!divisor.depends(on_x | on_y)) continue;
    balance = times(balance, divisor);
    capacity = capacity * divisor;
  }
  const Expr mean_balance = cell_means(balance, system);
  const Expr mean_capacity = cell_means(capacity, system);
  return mean_balance == balance && mean_capacity == capacity ? written : mean_balance / mean_capacity;
}

Expr initial_cell_means(Expr written, const System& system) {
  const Expr at_start = substituted(written, {{written.tree->time().id, written.tree->constant(0)}});
  const Expr means = cell_means(at_start, system);
  return means == at_start ? written : means;
}

Expr face_means(Expr written, std::optional<Expr> conductivity, Side side, const System& system) {
  Tree& tree = *system.tree;
  Grid strip = system.block.whole;
  GridAxis& normal = normal_of(side) == Axis::x ? strip.x : strip.y;
  const double position =
      normal.low + (is_low(side) ? wall_inset : normal.cells - wall_inset) * strip.spacing;
  normal = {0, 1};
  const auto on_wall = [&](Expr value) {
    return substituted(value, {{tree.coordinate(normal_of(side)).id, tree.constant(position)}});
  };
  std::optional<Expr> region = outline_of(system);
  if (region) region = on_wall(*region);

  const Expr k = conductivity && is_profile(*conductivity) ? *conductivity : tree.constant(1);
  const Expr data = on_wall(times(written, k));
  const Expr means = with_means(data, [&](Expr profile) {
    const std::optional<Field> faces = means_of(profile, region, Block(strip, Communicator::alone()));
    if (!faces || !std::ranges::all_of(faces->values, is_finite)) return profile;
    return along_wall(faces->values, strip, tangent_of(side), tree);
  });
  return means == data ? written : call(Op::gate, on_wall(k), means / on_wall(k));
}

}  // namespace equipde
