// What a system's formulas say about the network that can take its steps.
#pragma once

#include <vector>

#include "kernels/sweeper.hpp"
#include "solver/equations/system.hpp"
#include "solver/operator.hpp"

namespace equipde::pinn {

/// Throws InputError for a case that no PINN can step. It is quick, and needs no `System`.
void check_supported(const Case& problem);
void check_supported(const System& system);

struct Traits {
  Traits(const System& system, const Certificate& certificate);

  /// All that makes the step differ from cell to cell or from state to state, given the rates: the
  /// linearization's coefficients that vary, and the unknowns if it is not linear. Stored networks depend
  /// on this list, so it follows from the equations as they are written, and not from their discretization.
  std::vector<Expr> context;
  /// The places in `context` of bounds on a rate's stiffness, whose scale does follow the discretization.
  std::vector<std::size_t> stiffness_channels;
  std::vector<Expr> stiffness;  ///< Per unknown: a bound on its rate's response to it.
  std::vector<int> orders;      ///< Per unknown: of its rate in space.
  bool is_linear = true;
  bool is_directed = false;  ///< Whether data give it a direction, as in transport.
  /// Whether what is learned in one corner of the grid holds on all of it.
  bool is_alike_everywhere = true;
};

/// The share of a small change in the cell beside a wall that its first ghost takes on, where the unknown is
/// `value`: -1 for a fixed value, 1 for a fixed gradient, and between them for convection.
[[nodiscard]] double reflection(const System& system, int unknown, Side side, double value);

/// The values towards which the walls draw an unknown from `value`, up to the time `end`.
[[nodiscard]] Extent wall_values(const System& system, int unknown, double value, double end);

}  // namespace equipde::pinn
