// What an equation's linearization says about the steps it allows.
#pragma once

#include <optional>

#include "solver/operator.hpp"
#include "solver/tree.hpp"

namespace equipde {

/// A bound, cell by cell, on the spectral radius of the rate's Jacobian with its coefficients frozen. For
/// k * lap(u) it is the constant k · lap_radius / h².
[[nodiscard]] Expr stiffness(Expr rate, const Certificate& certificate, double spacing);

/// ∂rate/∂lap(u), if lap(u) is the only derivative in the rate: that is, for diffusion with sources.
[[nodiscard]] std::optional<Expr> diffusivity_of(Expr rate, Expr u);

}  // namespace equipde
