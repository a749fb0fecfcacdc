// Lets a deep network supply the invariants in a program, with second-order differences near the walls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/sweeper.hpp"
#include "solver/devices/network.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// One evaluation of the network, whose results a later program reads from slots.
struct NetworkCall {
  struct Result {
    int invariant;     ///< Its place in `invariant_names`.
    Expr differences;  ///< The same invariant in the operator's stencils.
    int slot;
  };

  Expr operand;
  std::vector<Result> results;

  /// Of the program that prepares the call: the operand, and then each result's differences.
  [[nodiscard]] std::vector<std::optional<Expr>> outputs() const;

  /// Puts the network's values over the `prepared` differences, wherever it sees no wall, and these into
  /// `slots`.
  void complete(InvariantNetwork& network, Sweeper& sweeper, const Grid& grid, const Slots& prepared,
                Slots& slots) const;
};

/// Replaces the invariants in a program's expressions by new slots. Returns the calls that fill those, inner
/// ones first.
[[nodiscard]] std::vector<NetworkCall> extract_network_calls(const System& system,
                                                             std::vector<std::optional<Expr>>& outputs,
                                                             std::vector<Expr>& watched);

/// Throws InputError if the network would act on no cell.
void require_room_for(const InvariantNetwork& network, const System& system, const std::string& name);

}  // namespace equipde
