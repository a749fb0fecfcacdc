// From expressions as they are written to expressions that run: materials, masks and held regions.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "solver/equations/flux_form.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// Gives each derivative the operator's wide stencil where that is safe, and the flux form elsewhere. Costly
/// static parts are sampled once.
class Discretizer {
 public:
  explicit Discretizer(const System& system) : system_(system), tree_(*system.tree) {}

  /// To be told of each rate first. Diffusion against a drift into a closed wall leaves a slope there, which
  /// mirror images lack, so such an unknown takes the flux form.
  void note_drift(int unknown, Expr written_rate);

  [[nodiscard]] Expr operator()(Expr written) { return value(written, false); }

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

  Expr value(Expr written, bool feeds_stencil);
  Expr derivative(Expr written);
  Expr slot(int unknown);
  Expr stored(Expr formula);
  Expr mirrored(Expr written);

  [[nodiscard]] static bool is_second_derivative(const Node& node);
  [[nodiscard]] bool needs_flux_form(Expr u) const;
  [[nodiscard]] const Regions* regions_of(Expr u) const;
  [[nodiscard]] bool has_wall(Expr u, Wall::Kind kind, std::span<const Side> sides) const;
  [[nodiscard]] bool suits_wide_stencils(Expr k, Expr u);

  Expr wide_div_grad(Expr k, Expr u);
  Expr compact_div_grad(Expr k, Expr u);
  Conductances conductances(Expr k, Expr u, const Regions* regions);
  Expr inside_wall(Side side, double cells);
  Expr is_beside_wall(Side side);
  Expr wall_correction(Expr k, Expr u, Side side);
  OutlineFlux outline_flux(Expr k, Expr u, const Regions& regions, std::optional<Axis> only = {});
  Expr slowing(const Regions& regions, Expr u);

  // In flux_terms.cpp.
  [[nodiscard]] bool is_closed(Expr term, Side side) const;
  Expr directed_diffusion(Expr term);
  Expr transport(Expr term);
  Expr reflected_at_closed_walls(Expr term);
  Expr through_faces(Expr term, const Regions* regions);
  Expr on_faces(Expr written, Expr term, const Regions* regions);
  Expr gradient_on_faces(Expr operand, Axis along, Expr term, const Regions* regions);
  Expr through_edge(Expr term);

  const System& system_;
  Tree& tree_;
  bool trusts_changing_materials_ = true;
  std::set<int> piling_up_;
  std::vector<Expr> changing_materials_;
  std::map<std::pair<NodeId, bool>, Expr> values_;
  std::map<NodeId, Expr> stored_;
  std::map<std::pair<const Regions*, int>, Expr> indicators_;
};

}  // namespace equipde
