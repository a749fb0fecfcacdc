#include "solver/equations/layers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "data/error.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/quadrature.hpp"
#include "solver/expressions/separation.hpp"

namespace equipde {
namespace {

/// Relative to the best conductor's. What it lets through is below any round-off.
constexpr double least_conductivity = 1e-30;
constexpr int most_splits = 256;

/// A conductor is lost where cells hold this many times what any cell near them conducts both ways, over a
/// chain longer than those at a grain, at a foil's end or at a wedge's tip.
constexpr double lost_ratio = 2;
constexpr std::size_t least_lost_cells = 12;
/// Neighbours whose means agree this well hold one layer along the grid.
constexpr double alike = 0.01;
/// A tilted conductor loses about one cell of its thickness.
constexpr double cells_across_a_conductor = 8;

using Cell = std::array<int, 2>;

/// Where u evolves: in the domain, and not held.
std::optional<Expr> free_region(Expr u, const System& system) {
  std::optional<Expr> region = outline_of(system);
  const std::vector<int> slots = slots_in(u);
  if (slots.size() != 1) return region;
  for (const Expr held : system.field_in(slots.front()).held_regions) {
    if (is_profile(held))
      region = call(Op::gate, call(Op::equal, held, 0), region.value_or(u.tree->constant(1)));
  }
  return region;
}

/// The conductances of each cell's low and high face along an axis; 0 where there is no material.
std::array<Field, 2> faces_along(Axis axis, Expr resistance, const Block& block) {
  const Grid& grid = block.grid;
  const GridAxis& along = block.whole.along(axis);
  Tiling spans = Tiling::of_cells(block.whole);
  std::vector<double>& edges = axis == Axis::x ? spans.x : spans.y;
  edges.push_back(edges.back());
  for (int cell = 0; cell < along.cells; ++cell) edges[cell + 1] = block.whole.centre(axis, cell);

  // Along y, each row's high face follows the low ones, and then come the two halves of a periodic seam.
  std::vector<int> rows = whole_rows(grid);
  if (axis == Axis::y) {
    for (const int row : whole_rows(grid)) rows.push_back(row + 1);
    rows.insert(rows.end(), {0, along.cells});
  }
  Field found(static_cast<int>(spans.x.size()) - 1, static_cast<int>(rows.size()));
  Quadrature(resistance, spans.whole(), {.lines = axis, .inverts_lines = true}).add_means(spans, rows, found);
  std::ranges::replace_if(found.values, [](double value) { return std::isnan(value); }, 0.0);

  std::array faces{Field(grid.x.cells, grid.y.cells), Field(grid.x.cells, grid.y.cells)};
  for (const int high : {0, 1}) {
    for (int y = 0; y < grid.y.cells; ++y) {
      for (int x = 0; x < grid.x.cells; ++x) {
        double& face = faces[high].at(x, y);
        face = axis == Axis::x ? found.at(x + high, y) : found.at(x, y + high * grid.y.cells);
        if (!along.periodic || ((axis == Axis::x ? x : rows[y]) + high) % along.cells != 0) continue;
        const double first = axis == Axis::x ? found.at(0, y) : found.at(x, found.ny - 2);
        const double last = axis == Axis::x ? found.at(along.cells, y) : found.at(x, found.ny - 1);
        face = 2 / (1 / first + 1 / last);
      }
    }
  }
  return faces;
}

/// The cells that hold a conductor which is thin, and not along the grid.
class LostConductors {
 public:
  LostConductors(Expr k, const PerSide<Field>& faces, const Block& block)
      : block_(block),
        faces_(faces),
        cells_(Tiling::of_cells(block.whole)),
        quadrature_(k, cells_.whole(), {}) {
    quadrature_.add_means(cells_, whole_rows(grid_), means_);
  }

  /// The first own cell in a long chain of them.
  [[nodiscard]] std::optional<Cell> first() const {
    for (int y = block_.own.begin; y < block_.own.end; ++y) {
      for (int x = 0; x < grid_.x.cells; ++x) {
        if (is_lost({x, y}) && chain_from({x, y}).size() >= least_lost_cells) return Cell{x, y};
      }
    }
    return std::nullopt;
  }

  /// In cells: the largest share of a cell that the conductor fills along its chain.
  [[nodiscard]] double thickness(Cell start) {
    double largest = 0;
    for (const auto [x, y] : chain_from(start)) {
      const int row = grid_.whole_row(y);
      const Interval k = quadrature_.reached(cells_.box({x, x + 1, row, row + 1}), {}, 0, most_splits);
      if (k.width() > 0) largest = std::max(largest, (means_.at(x, y) - k.low) / k.width());
    }
    return largest;
  }

 private:
  [[nodiscard]] std::array<Cell, 9> around(Cell cell) const {
    std::array<Cell, 9> cells{};
    for (int i = 0; i < 9; ++i)
      cells[i] = {grid_.x.fold(cell[0] + i % 3 - 1), grid_.y.fold(cell[1] + i / 3 - 1)};
    return cells;
  }

  [[nodiscard]] bool is_lost(Cell cell) const {
    const double mean = means_.at(cell[0], cell[1]);
    const auto continues = [&](Offset way) {
      const Cell next{grid_.x.fold(cell[0] + way.dx), grid_.y.fold(cell[1] + way.dy)};
      return std::abs(means_.at(next[0], next[1]) - mean) <= alike * mean;
    };
    const auto falls_short = [&](Cell near) {
      const auto face = [&](Side side) { return faces_[index_of(side)].at(near[0], near[1]); };
      return mean > lost_ratio * std::min(std::max(face(Side::left), face(Side::right)),
                                          std::max(face(Side::bottom), face(Side::top)));
    };
    return falls_short(cell) && std::ranges::none_of(face_offsets, continues) &&
           std::ranges::all_of(around(cell), falls_short);
  }

  /// As far as it takes to call it long.
  [[nodiscard]] std::vector<Cell> chain_from(Cell start) const {
    std::vector<Cell> chain{start};
    for (std::size_t i = 0; i < chain.size() && chain.size() < least_lost_cells; ++i) {
      for (const Cell next : around(chain[i])) {
        if (std::ranges::count(chain, next) == 0 && is_lost(next)) chain.push_back(next);
      }
    }
    return chain;
  }

  const Block& block_;
  const Grid& grid_ = block_.grid;
  const PerSide<Field>& faces_;
  Tiling cells_;
  Quadrature quadrature_;
  Field means_{grid_.x.cells, grid_.y.cells};
};

void refuse_lost_conductors(Expr k, Expr u, const PerSide<Field>& faces, const System& system) {
  const Block& block = system.block;
  LostConductors lost(k, faces, block);
  std::vector<double> found;
  if (const std::optional<Cell> cell = lost.first())
    found = {block.grid.centre(Axis::x, (*cell)[0]), block.grid.centre(Axis::y, (*cell)[1]),
             lost.thickness(*cell)};
  found = block.processes.joined(std::span<const double>(found));
  if (found.empty()) return;

  const std::vector<int> slots = slots_in(u);
  const auto [is_defined, index] = system.place_of(slots.empty() ? 0 : slots.front());
  const double refinement = std::ceil(cells_across_a_conductor / found[2]);
  throw InputError(
      is_defined ? system.definitions[index].value.where : system.equations[index].rate.where,
      fmt::format("near x = {:g}, y = {:g} a conductor thinner than a cell runs across the grid, which "
                  "would lose what it carries; use cells = [{:.0f}, {:.0f}] or more, or lay it along "
                  "x or y",
                  found[0], found[1], refinement * block.whole.x.cells, refinement * block.whole.y.cells));
}

/// On each cell's high face. Past a wall the cells are mirrored, so that is their image's low one.
Expr on_high_faces(Axis axis, PerSide<Field>& faces, const System& system) {
  Tree& tree = *system.tree;
  const auto stored = [&](Side side) {
    return tree.cell_data({system.grid, std::move(faces[index_of(side)])});
  };
  const auto [low, high] = sides_across(axis);
  const GridAxis& along = system.block.whole.along(axis);
  const Expr own = stored(high);
  if (along.periodic) return own;
  const double half = along.cells * system.grid.spacing / 2;
  const Expr is_inside =
      call(Op::less, call(Op::abs, tree.coordinate(axis) - tree.constant(along.low + half)), half);
  const Expr image = (1 - is_inside) * stored(low);
  return is_inside * own + image;
}

}  // namespace

bool has_layers(Expr k, Expr u, const System& system) {
  return is_profile(k) && needs_means(k, free_region(u, system), system.block);
}

std::function<double(const Cut&)> conductivity_up_to_cuts(Expr k, const Block& block) {
  const auto resistance = std::make_shared<Quadrature>(
      1 / call(Op::max, k, least_conductivity), Tiling::of_cells(block.whole).whole(), Quadrature::Options{});
  return [resistance, &grid = block.grid, &whole = block.whole](const Cut& cut) {
    const auto from_foot = [&](Axis axis, std::size_t cell) {
      const double way = grid.centre(axis, static_cast<int>(cell)) - cut.foot[static_cast<int>(axis)];
      return whole.along(axis).periodic ? std::remainder(way, whole.along(axis).cells * whole.spacing) : way;
    };
    const std::array way{from_foot(Axis::x, cut.cell % grid.x.cells),
                         from_foot(Axis::y, cut.cell / grid.x.cells)};
    // Along the cut's axis, to the centre's depth below the outline.
    const auto axis = static_cast<int>(cut.axis);
    Interval span{cut.foot[axis], cut.foot[axis]};
    span.include(cut.foot[axis] + (way[0] * way[0] + way[1] * way[1]) / way[axis]);
    const Box foot{{cut.foot[0], cut.foot[0]}, {cut.foot[1], cut.foot[1]}};
    const double mean = resistance->mean_along(cut.axis, foot.with(cut.axis, span));
    return mean > 0 ? 1 / mean : 0;
  };
}

std::optional<Conductances> layered_conductances(Expr k, Expr u, const System& system) {
  if (!has_layers(k, u, system)) return std::nullopt;
  const Expr material = only_within(free_region(u, system), k);
  const Box whole = Tiling::of_cells(system.block.whole).whole();
  const Interval range = Quadrature(material, whole, {}).reached(whole, {}, 0, most_splits);
  if (!(range.high > 0) || range.low < -1e-12 * range.high) return std::nullopt;

  const Expr resistance = 1 / call(Op::max, material, least_conductivity * range.high);
  auto [left, right] = faces_along(Axis::x, resistance, system.block);
  auto [bottom, top] = faces_along(Axis::y, resistance, system.block);
  PerSide<Field> faces{std::move(left), std::move(right), std::move(bottom), std::move(top)};
  refuse_lost_conductors(material, u, faces, system);

  const Expr along_x = on_high_faces(Axis::x, faces, system);
  const Expr along_y = on_high_faces(Axis::y, faces, system);
  // The least of the four faces that meet at a corner keeps the scheme monotone.
  const Expr corner = call(Op::min, along_x, shift(along_x, {0, 1}));
  return Conductances{along_x, along_y,
                      call(Op::min, corner, call(Op::min, along_y, shift(along_y, {1, 0})))};
}

}  // namespace equipde
