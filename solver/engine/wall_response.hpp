// Convection and radiation: a wall's gradient that depends on the wall's own value.
#pragma once

#include "kernels/grid.hpp"
#include "solver/engine/lowering.hpp"

namespace equipde {

/// The program for `WallGhosts::response`. It solves u_wall = u_cell + (h/2) · gradient(u_wall) by Newton's
/// method, where `u` stands for the wall's value in `gradient`, and the wall lies at `position` along
/// `normal`.
[[nodiscard]] LoweredProgram wall_response(Expr gradient, Expr u, Axis normal, double position,
                                           double spacing);

}  // namespace equipde
