// An equation as a balance: which of its terms are of divergence form, and what its field's walls do to them.
#pragma once

#include <span>
#include <vector>

#include "solver/equations/system.hpp"

namespace equipde {

/// The lap, div_grad and flux terms that a balance combines.
[[nodiscard]] std::vector<Expr> divergence_terms(Expr balance);

[[nodiscard]] bool is_second_order(Expr term);

/// Whether ghost cells can give a field this gradient.
[[nodiscard]] bool suits_ghosts(Expr gradient, int own_slot);

/// The k and the operand of div_grad, or of lap.
struct Diffusing {
  Expr k;
  Expr u;
};
[[nodiscard]] std::optional<Diffusing> as_diffusion(Expr term);

/// Closes the terms that move a field wherever it has no condition or a given flux, and adds that flux.
/// `chain` is the slots of the field and its lower time derivatives. Sets the last one's `balance` and
/// `wall_sources`, and gives the field's ghosts the gradient that a flux amounts to. Throws InputError.
void settle_boundaries(System& system, std::span<const int> chain, Expr balance);

/// A formula on a wall, with each field's value there in the place of its slot.
[[nodiscard]] Expr on_wall(const System& system, Expr formula, Side side);

}  // namespace equipde
