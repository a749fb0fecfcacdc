// The finite-difference stencils that learned ones are compared with.
#pragma once

#include "solver/operators/stencil_operator.hpp"

namespace equipde {

/// Central differences of an even order, with q = 2 · dx · dy.
[[nodiscard]] Stencils central_differences(int order);

/// Central differences of order 2 or 4, but with Patra and Karttunen's 9- or 21-point Laplacian, whose
/// leading error is the same in every direction.
[[nodiscard]] Stencils isotropic_differences(int order);

}  // namespace equipde
