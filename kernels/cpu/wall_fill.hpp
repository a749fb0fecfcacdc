// Fills ghost cells on the CPU, for whole planes and for rows inside a sweep alike.
#pragma once

#include <algorithm>

#include "kernels/cpu/range.hpp"
#include "kernels/cpu/wall_responses.hpp"
#include "kernels/ghosts.hpp"

namespace equipde::cpu {

/// Visits the ghost layers of `wanted` on both walls of an axis, in the order that `Ghosts` prescribes.
template <class Fill>
void for_each_ghost_layer(const Grid& grid, Axis normal, Range wanted, Fill fill) {
  const GridAxis& axis = grid.along(normal);
  if (axis.periodic) return;
  const auto visit = [&](Side side, int layer) {
    const GhostLayer ghost{is_low(side), layer};
    fill(side, layer, ghost.cell(axis.cells), ghost.mirror(axis.cells));
  };
  const auto [low, high] = sides_across(normal);
  for (int layer = 0; layer < std::max(-wanted.begin, wanted.end - axis.cells); ++layer) {
    if (layer < -wanted.begin) visit(low, layer);
    if (layer < wanted.end - axis.cells) visit(high, layer);
  }
}

/// Fills the ghosts among `columns` on the rows `fresh`, then the ghost rows among `rows`. `row(y)[x]` is a
/// cell.
template <class T, class RowAt>
void fill_walls(const Grid& grid, const Ghosts& ghosts, Range columns, Range fresh, Range rows,
                ResponseInterpreters<T>& interpreters, RowAt row) {
  // Visits a range in runs whose offsets are contiguous.
  const auto along = [&](Side side, int layer, Range range, auto fill) {
    const GridAxis& tangent = grid.along(tangent_of(side));
    const WallGhosts& wall = ghosts.walls[index_of(side)];
    const auto sign = static_cast<T>(wall.sign);
    for (int first = range.begin; first < range.end;) {
      const double* offsets = &wall.offsets[ghosts.index(tangent, layer, first)];
      const int end =
          tangent.periodic ? std::min(range.end, first + tangent.cells - tangent.wrap(first)) : range.end;
      for (int position = first; position < end; ++position)
        fill(position, sign, static_cast<T>(offsets[position - first]));
      first = end;
    }
  };
  for_each_ghost_layer(grid, Axis::x, columns, [&](Side side, int layer, int ghost, int mirror) {
    along(side, layer, fresh,
          [&](int y, T sign, T offset) { row(y)[ghost] = sign * row(y)[mirror] + offset; });
  });
  const WallResponses<T, RowAt> responses(grid, ghosts, columns, interpreters, row);
  responses.add_beside(fresh);
  for_each_ghost_layer(grid, Axis::y, rows, [&](Side side, int layer, int ghost, int mirror) {
    along(side, layer, columns, [to = row(ghost), from = row(mirror)](int x, T sign, T offset) {
      to[x] = sign * from[x] + offset;
    });
  });
  responses.add_beyond(rows);
}

}  // namespace equipde::cpu
