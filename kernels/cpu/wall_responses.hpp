// Adds to ghost cells the slopes that depend on a wall's own value, as in convection and radiation.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "kernels/cpu/range.hpp"
#include "kernels/cpu/row_interpreter.hpp"
#include "kernels/ghosts.hpp"
#include "kernels/mirror.hpp"

namespace equipde::cpu {

/// One thread's, by the responses that it has met.
template <class T>
using ResponseInterpreters = std::map<const Program*, RowInterpreter<T>>;

/// `row(y)[x]` is a cell.
template <class T, class RowAt>
class WallResponses {
 public:
  WallResponses(const Grid& grid, const Ghosts& ghosts, Range columns, ResponseInterpreters<T>& interpreters,
                RowAt row)
      : grid_(grid), ghosts_(ghosts), columns_(columns), interpreters_(interpreters), row_(row) {}

  /// On the ghost columns of some of the grid's own rows.
  void add_beside(Range rows) const {
    for_each_term(Axis::x, columns_, rows, [&](int x, int y, T term) { row_(y)[x] += term; });
  }

  /// On the ghost rows among `rows`, which have been mirrored with what `add_beside` gave.
  void add_beyond(Range rows) const {
    for_each_term(Axis::y, rows, columns_, [&](int y, int x, T term) { row_(y)[x] += term; });
    for_each_ghost(Axis::y, rows, [&](int y, const Image& image) {
      if (image.sign > 0) return;
      // An odd mirror flipped the sides' terms, which continue evenly.
      for_each_term(Axis::x, columns_, {image.cell, image.cell + 1},
                    [&](int x, int /*mirror*/, T term) { row_(y)[x] += 2 * term; });
    });
  }

 private:
  static constexpr int run = 64;
  using Run = std::array<T, run>;

  [[nodiscard]] const WallGhosts& wall(Axis normal, int end) const {
    return ghosts_.walls[index_of(sides_across(normal)[end])];
  }

  template <class Visit>
  void for_each_ghost(Axis normal, Range wanted, Visit visit) const {
    const GridAxis& axis = grid_.along(normal);
    if (axis.periodic) return;
    for (const Range side : {Range{wanted.begin, 0}, Range{axis.cells, wanted.end}}) {
      for (int ghost = side.begin; ghost < side.end; ++ghost) {
        visit(ghost, image_of(ghost, axis.cells, wall(normal, 0).sign, wall(normal, 1).sign, 1));
      }
    }
  }

  /// visit(ghost, position, term) for the ghosts among `wanted` along the normal, at `positions` along the
  /// walls.
  template <class Visit>
  void for_each_term(Axis normal, Range wanted, Range positions, Visit visit) const {
    const GridAxis& axis = grid_.along(normal);
    const bool has_low = !axis.periodic && wanted.begin < 0 && wall(normal, 0).response != nullptr;
    const bool has_high = !axis.periodic && wanted.end > axis.cells && wall(normal, 1).response != nullptr;
    for (int first = positions.begin; first < positions.end && (has_low || has_high); first += run) {
      const Range part{first, std::min(first + run, positions.end)};
      const Run low = has_low ? respond(normal, 0, part) : Run{};
      const Run high = has_high ? respond(normal, 1, part) : Run{};
      for_each_ghost(normal, wanted, [&](int ghost, const Image& image) {
        for (int k = 0; k < part.size(); ++k)
          visit(ghost, first + k, static_cast<T>(image.from_data(low[k], high[k])));
      });
    }
  }

  [[nodiscard]] Run respond(Axis normal, int end, Range positions) const {
    const WallGhosts& own = wall(normal, end);
    const GridAxis& tangent = grid_.along(normal == Axis::x ? Axis::y : Axis::x);
    const int next_to_wall = end == 0 ? 0 : grid_.along(normal).cells - 1;
    const auto fill = [&](std::span<T> cells, auto value_at) {
      for (int k = 0; k < positions.size(); ++k) {
        const int position = tangent.periodic ? positions.begin + k : tangent.fold(positions.begin + k);
        cells[k] = normal == Axis::x ? value_at(next_to_wall, position) : value_at(position, next_to_wall);
      }
    };

    RowInterpreter<T>& interpreter = interpreters_.try_emplace(own.response, *own.response).first->second;
    interpreter.run(
        positions.size(),
        [&](Input, std::span<T> cells) { fill(cells, [&](int x, int y) { return row_(y)[x]; }); },
        [&](Uniform uniform, std::span<T> cells) {
          std::ranges::fill(cells, static_cast<T>(own.response_scalars[uniform.scalar]));
        },
        [&](Coordinate coordinate, std::span<T> cells) {
          fill(cells, [&](int x, int y) {
            return static_cast<T>(grid_.centre(coordinate.axis, coordinate.axis == Axis::x ? x : y));
          });
        });
    Run rises;
    std::copy_n(interpreter.output(0), run, rises.begin());
    return rises;
  }

  const Grid& grid_;
  const Ghosts& ghosts_;
  Range columns_;
  ResponseInterpreters<T>& interpreters_;
  RowAt row_;
};

}  // namespace equipde::cpu
