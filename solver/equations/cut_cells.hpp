// The control volumes beside a domain's edge: each point belongs to the nearest centre that is inside.
#pragma once

#include <memory>
#include <vector>

#include "solver/equations/regions.hpp"

namespace equipde {

/// The faces between such volumes are normal to the lines between their centres, so two-point fluxes are
/// consistent, and no volume is small beside its faces. Sizes are relative to a whole cell's.
struct CutCells {
  Expr volume;
  std::array<Expr, 2> apertures;  ///< Of each cell's high face, by axis.
  /// At each cell's top right corner, where one of the four cells is missing: the conductance of the face
  /// between the two that are diagonal neighbours.
  Expr diagonal;
  PerSide<Expr> wall_apertures;
  std::vector<Cut> edge;

  [[nodiscard]] bool has_whole_walls() const;
};

/// Null if the edge lies on the cells' faces, as a picture's does.
[[nodiscard]] std::unique_ptr<const CutCells> cut_cells_of(const Block& block, Expr shape,
                                                           const Regions& domain);

}  // namespace equipde
