// From expressions to a row program.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "kernels/program.hpp"
#include "solver/expressions/tree.hpp"
#include "solver/expressions/uniforms.hpp"
#include "solver/operators/stencil_operator.hpp"

namespace equipde {

struct LoweredProgram {
  Program program;
  Uniforms scalars;  ///< Gives a level's scalars from its arguments.
};

/// The index by which a `Given` names the tree's cell data of this index.
using PlaneOf = std::function<int(int)>;

/// Sums and uniform factors are gathered into `Combine` instructions, together with their stencils.
[[nodiscard]] LoweredProgram lower(Tree& tree, std::span<const std::optional<Expr>> outputs,
                                   std::span<const Expr> watched, const Stencils& stencils, double spacing,
                                   const PlaneOf& plane_of = std::identity());

}  // namespace equipde
