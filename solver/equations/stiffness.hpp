// What an equation's linearization says about the steps it allows.
#pragma once

#include <map>
#include <optional>

#include "solver/expressions/tree.hpp"
#include "solver/operators/stencil_operator.hpp"

namespace equipde {

/// Bounds, cell by cell, on the response of a rate to one unknown.
struct Coupling {
  Expr whole;
  Expr transport;           ///< Its part of odd order in space, whose eigenvalues are imaginary.
  bool is_spatial = false;  ///< Whether any of it passes through a stencil.
};

/// The parts of `stiffness`, by the slot of each unknown that the rate reads.
[[nodiscard]] std::map<int, Coupling> couplings(Expr rate, const Certificate& certificate, double spacing);

/// A bound, cell by cell, on the spectral radius of the rate's Jacobian with its coefficients frozen. For
/// k * lap(u) it is the constant k · lap_radius / h².
[[nodiscard]] Expr stiffness(Expr rate, const Certificate& certificate, double spacing);

/// The coefficient of diffusion in a written rate, if lap(u) and div_grad(k, u) are its only derivatives.
[[nodiscard]] std::optional<Expr> diffusivity_of(Expr rate, Expr u);

}  // namespace equipde
