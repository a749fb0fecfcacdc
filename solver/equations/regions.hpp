// Where an unknown evolves: the cells that a mask and held regions leave free, and their true outline.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "solver/cases/case.hpp"
#include "solver/devices/block.hpp"
#include "solver/expressions/sampler.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// In cells: how near a centre an outline may be placed.
inline constexpr double least_distance = 1e-6;

/// A piece of an outline that bounds a free cell. Lengths are in cells.
struct Cut {
  std::size_t cell;  ///< The free one, as y · nx + x.
  /// Just inside the domain or the held region, where their data are defined; and the nearest point of the
  /// cell on that side, for data from files.
  std::array<double, 2> point;
  std::array<double, 2> point_in_cell;
  double conductance;  ///< From the cell's centre to a value on it.
  double length;
  double distance;  ///< From the centre, along its normal.
  Axis axis;        ///< Along which it lies from the centre.
  /// Where its normal through the centre meets the outline. A difference from the centre is consistent there.
  std::array<double, 2> foot = point;

  [[nodiscard]] double read(PointSampler& data, double time = 0) const {
    const auto [x, y] = data.reads_cell_data() ? point_in_cell : point;
    return data(x, y, time);
  }
};

class Regions {
 public:
  /// What owns a cell. Held region i is `first_held` + i.
  static constexpr int free = -1;
  static constexpr int outside = 0;
  static constexpr int first_held = 1;

  /// A region is where its formula is not zero, and the last held region counts where they overlap. Throws
  /// InputError if a region has no cell.
  Regions(const Block& block, const std::optional<Located<Expr>>& domain,
          std::span<const Located<Expr>> held);

  [[nodiscard]] int owner(std::size_t cell) const { return owners_[cell]; }
  [[nodiscard]] int owner_count() const { return static_cast<int>(cuts_.size()); }
  /// Whether an owner has cuts anywhere, also outside the block.
  [[nodiscard]] bool has_outline(int owner) const { return has_outline_[owner]; }
  /// Where the outline crosses the lines between centres. Each one's length is the cosine between its line
  /// and the outline's normal, so that they add up to the outline's own and not the staircase's.
  [[nodiscard]] std::span<const Cut> cuts(int owner) const { return cuts_[owner]; }

  /// 1 in the owner's cells, and 0 elsewhere.
  [[nodiscard]] CellData indicator(int owner) const;

  /// Gives the cells outside the domain the value of one cell inside, so that formulas stay finite there.
  void fill_outside(Field& cells) const;

 private:
  const Block& block_;
  std::vector<int> owners_;
  std::vector<std::vector<Cut>> cuts_;
  std::vector<bool> has_outline_;
};

}  // namespace equipde
