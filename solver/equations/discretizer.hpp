// From expressions as they are written to expressions that run: materials, masks and held regions.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "solver/equations/balance.hpp"
#include "solver/equations/flux_form.hpp"
#include "solver/equations/wall_geometry.hpp"

namespace equipde {

/// Gives each derivative the operator's wide stencil where that is safe, and the flux form elsewhere. Costly
/// static parts are sampled once.
class Discretizer {
 public:
  explicit Discretizer(const System& system)
      : system_(system), tree_(*system.tree), walls_(tree_, system.block.whole) {}

  [[nodiscard]] Expr operator()(Expr written) { return value(written, false); }

  /// What a boundary brings to each cell in an equation's balance, times a `weight` in x and y.
  [[nodiscard]] Expr inflow(const Equation& equation, const Flow& flow, Expr weight);

  /// The cells of one owner, as 1 and 0.
  [[nodiscard]] Expr indicator(const Regions& regions, int owner);

  /// The conductivities that change as the run goes on, and were given wide stencils.
  [[nodiscard]] const std::vector<Expr>& changing_materials() const { return changing_materials_; }
  /// From now on, those get the flux form.
  void distrust_changing_materials();

 private:
  /// What the outline of the regions adds to a flux divergence.
  struct OutlineFlux {
    Expr flux;
    Expr gain;      ///< Of the part that fixed values draw.
    Expr response;  ///< The part that gradients bring.
  };

  /// Which of an outline's cuts count, and with what weight in x and y.
  struct CutFilter {
    std::optional<Axis> axis;
    std::optional<Flow::Through> through;
    std::optional<Expr> weight;
  };

  /// rest + slopes · (x, y)
  struct Ramped {
    Expr rest;
    std::array<Expr, 2> slopes;
  };

  Expr value(Expr written, bool feeds_stencil);
  Expr derivative(Expr written);
  Expr slot(int unknown);
  Expr stored(Expr formula);
  Expr mirrored(Expr written);
  Ramped ramped(Expr written);

  [[nodiscard]] const Regions* regions_of(Expr u) const;
  [[nodiscard]] bool has_wall(Expr u, Wall::Kind kind, std::span<const Side> sides) const;
  [[nodiscard]] bool is_smooth_material(Expr k);
  [[nodiscard]] bool suits_wide_stencils(Expr k, Expr u);

  Expr diffusion(Diffusing written, Closure closure);
  Expr wide_div_grad(Expr k, Expr u);
  Expr compact_div_grad(Expr k, const Ramped& operand, Closure closure);
  [[nodiscard]] bool takes_cut_cells(Expr u, Closure closure = {}) const;
  [[nodiscard]] bool is_fixed_on_edge(Expr u) const;
  Expr aperture(Axis axis);
  Expr diagonal();
  Conductances conductances(Expr k, Expr u, const Regions* regions);
  Conductances open_conductances(Expr k, Expr u, Closure closure);
  std::optional<Expr> gradient_from_fluxes(const Ramped& operand, Axis axis);

  // In boundary_fluxes.cpp.
  /// Whether mirror images give a wall's face the right flux, which is the fast path.
  [[nodiscard]] bool ghosts_carry_flux(Expr k, Expr u, Side side);
  Expr wall_flux(Expr k, Expr u, Side side);
  Expr mean_between(Expr k, Expr u, const std::function<Expr(Expr slot)>& on_boundary);
  OutlineFlux outline_flux(Expr k, Expr u, const Regions& regions, const CutFilter& filter = {});
  [[nodiscard]] std::span<const Cut> cuts_of(const Regions& regions, int owner, bool is_cut) const;
  Expr slowing(const Regions& regions, Expr u, bool is_cut);
  Expr diffusion_through_outline(Expr term, Flow::Through through, Expr weight);
  Expr diffusion_through_wall(Diffusing written, Closure closure, Side side);

  // In flux_terms.cpp.
  [[nodiscard]] PerSide<bool> closed_walls(Expr term) const;
  Expr directed_diffusion(Expr term);
  Expr transport(Expr term);
  Expr reflected_at_closed_walls(Expr term);
  Expr face_flux(Expr term, const Regions* regions);
  Expr through_faces(Expr term, const Regions* regions);
  Expr through_diagonals(Expr term, Expr flux, Expr weight, const Regions& regions);
  Expr on_faces(Expr written, Expr term, const Regions* regions);
  Expr gradient_on_faces(Expr operand, Axis along, Expr term, const Regions* regions);
  Expr through_edge(Expr term);
  Expr term_through_wall(Expr term, Side side);
  Expr term_through_outline(Expr term, Flow::Through through, Expr weight);

  const System& system_;
  Tree& tree_;
  WallGeometry walls_;
  bool trusts_changing_materials_ = true;
  std::map<std::tuple<NodeId, NodeId, Side>, bool> ghosts_carry_;
  std::vector<Expr> changing_materials_;
  std::map<std::pair<NodeId, bool>, Expr> values_;
  std::map<NodeId, Expr> stored_;
  std::map<std::pair<const Regions*, int>, Expr> indicators_;
};

}  // namespace equipde
