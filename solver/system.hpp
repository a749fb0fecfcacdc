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
  Located<Expr> data;  ///< In x, y and t.
};

/// Unknown f is slot f of the tree.
struct Equation {
  std::string name;
  Located<Expr> rate;  ///< u_t
  Located<Expr> initial;
  std::optional<Located<Expr>> exact;
  PerSide<WallCondition> walls;  ///< Insulated on a periodic axis.
};

struct System {
  static constexpr int max_operations = 4000;  ///< In one equation.
  static constexpr int max_nesting = 4;        ///< Of invariants within invariants.

  /// Throws InputError.
  explicit System(const Case& problem);

  [[nodiscard]] int size() const { return static_cast<int>(equations.size()); }
  [[nodiscard]] bool has_moving_walls() const;
  [[nodiscard]] bool depends_on_time() const;
  /// The largest of the equations' `stiffness` bounds, cell by cell.
  [[nodiscard]] Expr stiffness(const Certificate& certificate, double spacing) const;

  std::unique_ptr<Tree> tree = std::make_unique<Tree>();
  std::vector<Equation> equations;
  int nesting = 0;  ///< The most derivatives applied one after another.
};

}  // namespace equipde
