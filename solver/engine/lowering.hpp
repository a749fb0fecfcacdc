// From expressions to a row program.
#pragma once

#include <optional>
#include <span>

#include "kernels/program.hpp"
#include "solver/expressions/tree.hpp"
#include "solver/expressions/uniforms.hpp"
#include "solver/operator.hpp"

namespace equipde {

struct LoweredProgram {
  Program program;
  Uniforms scalars;  ///< Gives a level's scalars from its arguments.
};

/// Sums and uniform factors are gathered into `Combine` instructions, together with their stencils. A `Given`
/// names cell data of the tree.
[[nodiscard]] LoweredProgram lower(Tree& tree, std::span<const std::optional<Expr>> outputs,
                                   std::span<const Expr> watched, const Stencils& stencils, double spacing);

}  // namespace equipde
