// A case's formulas, parsed and checked.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "solver/cases/case.hpp"
#include "solver/devices/plane_operation.hpp"
#include "solver/equations/cut_cells.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

class Discretizer;

/// A condition on all or a part of a boundary.
struct BoundaryPart {
  Expr applies;  ///< 1 or 0, and 1 for exactly one part at each point.
  Wall::Kind kind;
  Expr data;  ///< Its slots stand for the fields' values on the boundary. NaN if it cannot be known.
};

/// Ghost cells mirror a value, or a gradient that follows its own field at most. Any other condition has
/// `parts`, which act through the fluxes on the boundary's faces.
struct WallCondition {
  Wall::Kind kind = Wall::Kind::gradient;  ///< Of the ghosts; never a flux.
  Located<Expr> data;                      ///< In x, y, t and sums, and for a gradient the field's own slot.
  bool is_named = false;                   ///< Whether the case gives it.
  std::vector<BoundaryPart> parts;
  bool has_ghosts = true;  ///< Otherwise they are those of an insulated wall, and say nothing of this one.

  [[nodiscard]] bool is_insulated() const {
    return parts.empty() && kind == Wall::Kind::gradient && data.value.constant() == 0;
  }
  [[nodiscard]] std::vector<BoundaryPart> all_parts() const {
    return parts.empty() ? std::vector<BoundaryPart>{{data.value.tree->constant(1), kind, data.value}}
                         : parts;
  }
};

/// Marks diffusion with sources, which makes no new extremes of its own.
struct Diffusion {
  bool is_forced = true;  ///< Whether a source or a flux may carry the unknown past the range of its data.
};

/// A scalar field, with what bounds it.
struct SystemField {
  std::string name;
  bool is_component = false;  ///< Of a vector.
  std::optional<Located<Expr>> exact;
  PerSide<WallCondition> walls;      ///< Insulated on a periodic axis.
  WallCondition edge;                ///< Of the domain.
  std::vector<Located<Expr>> holds;  ///< The value in each held region.
  std::vector<Expr> held_regions;
  std::shared_ptr<const Regions> regions;  ///< Null if it has neither a mask nor holds.
  std::optional<Expr> conductivity;        ///< The k of a div_grad(k, u) in its rate, if that is pointwise.

  /// On the outline of one of the regions' owners.
  [[nodiscard]] WallCondition condition_on(int owner) const {
    return owner == Regions::outside
               ? edge
               : WallCondition{Wall::Kind::value, holds[owner - Regions::first_held], true};
  }
};

/// Unknown f is slot f of the tree. The case's unknowns come first, and then their lower time derivatives.
struct Equation : SystemField {
  /// u_t, which is zero in masked and held cells. With noise it reads the step's length as argument 1.
  Located<Expr> rate;
  Located<Expr> initial;
  std::optional<int> derivative_of;  ///< The equation whose rate this unknown is.
  std::optional<Diffusion> diffusion;
  std::optional<Expr> free_cells;

  /// For a highest time derivative: the rate is `balance`, in the units of the equation as it is written,
  /// over its coefficient there. That holds `wall_sources`, which is what each wall's given flux brings its
  /// cells.
  std::optional<Expr> balance;
  PerSide<Expr> wall_sources;
};

/// A field that is a formula in the others. That stands wherever its name does, unless it has walls.
struct Definition : SystemField {
  Located<Expr> value;
  Expr written;
  bool has_walls = false;
};

struct System {
  static constexpr int max_operations = 4000;        ///< In one equation.
  static constexpr int max_nesting = 4;              ///< Of invariants within invariants.
  static constexpr int max_order = 4;                ///< Of time derivatives.
  static constexpr std::size_t max_integrals = 256;  ///< Within formulas.
  static constexpr int max_noises = 32;              ///< Uses of noise() in a case.

  /// The tree's slot for the first definition with walls. It is above any that an integrator uses.
  static constexpr int first_walled_slot = 1 << 24;

  /// Where one of the case's fields is: among the definitions or the equations.
  struct Place {
    bool is_defined;
    int index;
  };

  /// Throws InputError.
  explicit System(const Case& problem, Communicator& processes = Communicator::alone());
  ~System();

  [[nodiscard]] int size() const { return static_cast<int>(equations.size()); }
  [[nodiscard]] Place place_of(int slot) const;
  [[nodiscard]] const SystemField& field_in(int slot) const { return field_at(place_of(slot)); }
  [[nodiscard]] const SystemField& field_at(Place place) const;
  /// The unknowns, and then the definitions with walls.
  [[nodiscard]] std::vector<const SystemField*> with_ghosts() const;
  /// The discretized rates, definitions and integrands.
  [[nodiscard]] std::vector<Expr> formulas() const;
  [[nodiscard]] bool has_walls_that_depend(int dependence) const;
  [[nodiscard]] bool has_moving_walls() const { return has_walls_that_depend(on_arguments | on_sums); }
  [[nodiscard]] bool depends_on_time() const;
  /// The share of a whole cell that each one stands for, and of a whole face that it has on a wall.
  [[nodiscard]] Expr volume() const { return cut_cells ? cut_cells->volume : tree->constant(1); }
  [[nodiscard]] Expr wall_aperture(Side side) const {
    return cut_cells ? cut_cells->wall_apertures[index_of(side)] : tree->constant(1);
  }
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
  std::optional<Located<Expr>> shape;         ///< The domain's formula.
  std::shared_ptr<const Regions> domain;      ///< Null without a mask.
  std::unique_ptr<const CutCells> cut_cells;  ///< Null if all cells in the domain are whole.
  std::unique_ptr<Tree> tree;
  std::vector<Equation> equations;
  std::vector<Definition> definitions;
  std::vector<int> walled;    ///< The definitions that have slots, from `first_walled_slot` on.
  std::vector<Place> places;  ///< Of the case's fields.
  /// `Tree::sum` i is the integral of integrand i over the domain. The case's series come first.
  std::vector<Located<Expr>> integrands;
  std::map<int, std::pair<int, Flow>>
      flows;                    ///< Those that are flows, with the equation whose balance they enter.
  std::set<int> boundary_sums;  ///< Those that walls and edges use.
  std::vector<Expr> noises;     ///< Each noise() in the equations.
  std::uint64_t seed = 0;

 private:
  void discretize();

  std::vector<Expr> written_;  ///< The rates and then the integrands, before they were discretized.
  std::unique_ptr<Discretizer> discretizer_;
  std::vector<std::pair<std::unique_ptr<PlaneOperation>, std::function<Expr(Expr, int)>>> operations_;
};

}  // namespace equipde
