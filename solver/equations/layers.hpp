// Conductances of a fixed material with jumps or thin layers inside cells.
#pragma once

#include <functional>
#include <optional>

#include "solver/equations/flux_form.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// Whether k, in div_grad(k, u), is such a material. All processes must call it together.
[[nodiscard]] bool has_layers(Expr k, Expr u, const System& system);

/// On each face, the inverse of the resistance between the two centres, averaged across the face; to a wall
/// with a value, that of the half cell. It is exact for layers along the grid. None for any other k. Throws
/// InputError for a thin conductor that runs across the grid, which these would lose.
[[nodiscard]] std::optional<Conductances> layered_conductances(Expr k, Expr u, const System& system);

/// The inverse of the mean resistance between a cut and its cell's centre, in such a material.
[[nodiscard]] std::function<double(const Cut&)> conductivity_up_to_cuts(Expr k, const Block& block);

}  // namespace equipde
