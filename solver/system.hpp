// A case's formulas, parsed and checked.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/case.hpp"
#include "solver/operator.hpp"
#include "solver/tree.hpp"

namespace equipde {

struct WallCondition {
  Wall::Kind kind = Wall::Kind::gradient;
  Located<Expr> data;  ///< In x, y and t, and for a gradient the unknown's own slot.
};

/// Marks diffusion with sources, which makes no new extremes of its own.
struct Diffusion {
  bool is_forced = true;  ///< Whether a source or a flux may carry the unknown past the range of its data.
};

/// Unknown f is slot f of the tree. The case's unknowns come first, and then their lower time derivatives.
struct Equation {
  std::string name;
  /// u_t, which is zero in masked and held cells. With noise it reads the step's length as argument 1.
  Located<Expr> rate;
  Located<Expr> initial;
  std::optional<Located<Expr>> exact;
  PerSide<WallCondition> walls;      ///< Insulated on a periodic axis.
  std::optional<int> derivative_of;  ///< The equation whose rate this unknown is.
  std::optional<Diffusion> diffusion;
  std::optional<Expr> free_cells;
};

struct System {
  static constexpr int max_operations = 4000;  ///< In one equation.
  static constexpr int max_nesting = 4;        ///< Of invariants within invariants.
  static constexpr int max_order = 4;          ///< Of time derivatives.

  /// Throws InputError.
  explicit System(const Case& problem);

  [[nodiscard]] int size() const { return static_cast<int>(equations.size()); }
  [[nodiscard]] bool has_moving_walls() const;
  [[nodiscard]] bool depends_on_time() const;
  [[nodiscard]] bool has_noise() const { return !noises.empty(); }
  /// With every noise() at zero.
  [[nodiscard]] Expr without_noise(Expr rate) const;
  /// 1 where the unknown evolves and 0 in masked or held cells; none if it evolves everywhere.
  [[nodiscard]] std::optional<Expr> free_cells(int unknown) const { return equations[unknown].free_cells; }
  /// The largest of the equations' `stiffness` bounds, cell by cell, without noise and with room for walls
  /// that respond to their own value.
  [[nodiscard]] Expr stiffness(const Certificate& certificate, double spacing) const;

  std::unique_ptr<Tree> tree = std::make_unique<Tree>();
  std::vector<Equation> equations;
  std::vector<Located<Expr>> integrands;
  std::vector<Expr> noises;  ///< Each noise() in the equations.
  std::uint64_t seed = 0;
  int nesting = 0;  ///< The most derivatives applied one after another.
};

}  // namespace equipde
