// A case's formulas, parsed and checked.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/cases/case.hpp"
#include "solver/devices/plane_operation.hpp"
#include "solver/equations/regions.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

class Discretizer;

struct WallCondition {
  Wall::Kind kind = Wall::Kind::gradient;
  Located<Expr> data;  ///< In x, y and t, and for a gradient the unknown's own slot.

  [[nodiscard]] bool is_insulated() const {
    return kind == Wall::Kind::gradient && data.value.constant() == 0;
  }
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
  std::optional<Expr> conductivity;  ///< The k of a div_grad(k, u) in the rate, if it is pointwise.

  WallCondition edge;                ///< Of the domain.
  std::vector<Located<Expr>> holds;  ///< The value in each held region.
  std::vector<Expr> held_regions;
  std::shared_ptr<const Regions> regions;  ///< Null if the unknown evolves everywhere.
  std::optional<Expr> free_cells;

  /// On the outline of one of the regions' owners.
  [[nodiscard]] WallCondition condition_on(int owner) const {
    return owner == Regions::outside ? edge
                                     : WallCondition{Wall::Kind::value, holds[owner - Regions::first_held]};
  }
};

struct System {
  static constexpr int max_operations = 4000;  ///< In one equation.
  static constexpr int max_nesting = 4;        ///< Of invariants within invariants.
  static constexpr int max_order = 4;          ///< Of time derivatives.
  static constexpr int max_noises = 32;        ///< Uses of noise() in a case.

  /// Throws InputError.
  explicit System(const Case& problem, Communicator& processes = Communicator::alone());
  ~System();

  [[nodiscard]] int size() const { return static_cast<int>(equations.size()); }
  [[nodiscard]] bool has_moving_walls() const;
  [[nodiscard]] bool depends_on_time() const;
  [[nodiscard]] bool has_noise() const { return !noises.empty(); }
  /// With every noise() at zero.
  [[nodiscard]] Expr without_noise(Expr rate) const;
  /// 1 where the unknown evolves and 0 in masked or held cells; none if it evolves everywhere.
  [[nodiscard]] std::optional<Expr> free_cells(int unknown) const { return equations[unknown].free_cells; }

  /// An unknown's rate before it was discretized, and any expression like it in the form that runs.
  [[nodiscard]] Expr written_rate(int unknown) const { return written_[unknown]; }
  [[nodiscard]] Expr discretized(Expr written) const;

  /// How many cells away the rates and integrands read, with stencils of this radius.
  [[nodiscard]] int reach(int radius) const;

  /// Conductivities that vary with time or the solution. They have wide stencils until `use_flux_form`, which
  /// must be called once one of them is rough, and replaces the rates and integrands.
  [[nodiscard]] const std::vector<Expr>& changing_materials() const;
  void use_flux_form();

  /// Lets an operation supply parts of the rates and integrands. `placing` is given each one and the
  /// operation's index, and returns it with `Tree::whole_plane` in those parts' place.
  void add_operation(std::unique_ptr<PlaneOperation> operation, std::function<Expr(Expr, int)> placing);
  [[nodiscard]] PlaneOperation& operation(int index) const { return *operations_.at(index).first; }
  [[nodiscard]] bool has_operations() const { return !operations_.empty(); }

  Block block;
  const Grid& grid = block.grid;
  std::optional<Located<Expr>> shape;     ///< The domain's formula.
  std::shared_ptr<const Regions> domain;  ///< Null without a mask.
  std::unique_ptr<Tree> tree = std::make_unique<Tree>();
  std::vector<Equation> equations;
  /// `Tree::sum` i is the integral of integrand i over the domain.
  std::vector<Located<Expr>> integrands;
  std::vector<Expr> noises;  ///< Each noise() in the equations.
  std::uint64_t seed = 0;

 private:
  void discretize();

  std::vector<Expr> written_;  ///< The rates and then the integrands, before they were discretized.
  std::unique_ptr<Discretizer> discretizer_;
  std::vector<std::pair<std::unique_ptr<PlaneOperation>, std::function<Expr(Expr, int)>>> operations_;
};

}  // namespace equipde
