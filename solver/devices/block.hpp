// The rows of a grid that one process solves.
#pragma once

#include <functional>
#include <span>

#include "kernels/cpu/range.hpp"
#include "solver/devices/communicator.hpp"

namespace equipde {

using cpu::Range;

/// A process holds its own rows and, on each side, a halo of its neighbours'. It treats them all as one grid,
/// with an insulated wall where the block was cut. What that wall spoils spreads into the halo alone, until
/// an exchange renews it. A process by itself has the whole grid as its block.
class Block {
 public:
  /// An exchange renews this many rows. Masks and materials look a little farther when they are laid out.
  static constexpr int halo = 32;
  static constexpr int margin = halo + 8;

  /// Whole rows of the block from the given one on.
  using RowVisitor = std::function<void(int first_row, std::span<double> values)>;

  /// Throws InputError if the grid has fewer rows than there are processes.
  Block(const Grid& whole, Communicator& processes);

  /// The rows of the whole grid that a process owns.
  [[nodiscard]] Range rows_of(int rank) const;
  [[nodiscard]] int owner_of(int whole_row) const;

  [[nodiscard]] bool is_cut(Side side) const;
  [[nodiscard]] bool owns(std::size_t cell) const {
    return cell >= first_cell(own.begin) && cell < first_cell(own.end);
  }
  [[nodiscard]] std::size_t first_cell(int row) const { return static_cast<std::size_t>(row) * grid.x.cells; }

  /// Brings the whole grid's rows from `first_row` on to the leader; each owner is asked to `read` its own.
  void gather(int first_row, std::span<double> values, const RowVisitor& read) const;
  /// The reverse, in which each owner is asked to `write` its own.
  void scatter(int first_row, std::span<double> values, const RowVisitor& write) const;

  /// Adds up one number for each own row, of every process, in an order that depends on the grid alone.
  [[nodiscard]] double sum_over_rows(std::span<const double> own_rows) const;

  const Grid whole;
  Communicator& processes;
  Grid grid;
  Range own;  ///< Rows of `grid`.

 private:
  void move_rows(int first_row, std::span<double> values, bool to_leader, const RowVisitor& visit) const;
};

}  // namespace equipde
