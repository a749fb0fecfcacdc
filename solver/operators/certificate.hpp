// What can be proved about an operator's stencils, and what a trained model has to meet.
#pragma once

#include <optional>
#include <string>

#include "solver/operators/stencil_operator.hpp"

namespace equipde {

/// Limits on a trained model's certificate. The directional one applies from radius 2.
inline constexpr double max_lap_radius = 8;
inline constexpr double min_lap_damping = 0.5;
inline constexpr double max_directional_growth = 1e-7;

/// Bounds that hold at every wavenumber, each normally within 1e-10 of the true extreme (relative, above 1).
/// The stencils must have the parities of their derivatives.
[[nodiscard]] Certificate certify(const Stencils& stencils);

/// The power of the spacing at which all four stencils' errors fall, from their moments; 0 if one of them
/// does not converge to its derivative.
[[nodiscard]] int convergence_order(const Stencils& stencils);

/// Whether no off-centre weight is negative, so that a short enough heat step makes no new extremes.
[[nodiscard]] bool is_monotone(const Stencil& laplacian);

/// The first constraint that the weights break, in words: being finite, the symmetries of the square, and
/// fourth order (at radius 1, second order and monotonicity).
[[nodiscard]] std::optional<std::string> broken_constraint(const Stencils& stencils);

/// The first of the limits above that a model of this radius breaks, in words.
[[nodiscard]] std::optional<std::string> broken_limit(const Certificate& certificate, int radius);

/// Largest forward-Euler step that keeps u_t = diffusivity * lap(u) from growing.
[[nodiscard]] inline double stable_step(const Certificate& certificate, double diffusivity, double spacing) {
  return 2 * spacing * spacing / (diffusivity * certificate.lap_radius);
}

}  // namespace equipde
