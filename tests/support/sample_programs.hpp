// Stencils and programs of the kinds that the solver sends, for testing sweepers without it.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/program.hpp"

namespace equipde::samples {

enum class Footprint : std::uint8_t { box, cross };

/// Arbitrary weights that sum to zero and whose sizes sum to one.
[[nodiscard]] Stencil random_stencil(int radius, Parity parity_x, Parity parity_y,
                                     Footprint footprint = Footprint::box);

[[nodiscard]] Stencil five_point();

/// Positive off the centre, so a step of weight up to 2 amplifies nothing.
[[nodiscard]] Stencil smoothing(int radius);

/// Appends an instruction and returns its value.
ValueId add(Program& program, Instruction instruction);

/// base + scalar · stencil(source)
ValueId add_derivative(Program& program, const Stencil& stencil, ValueId source, ScalarId scalar,
                       std::optional<ValueId> base = {});

/// u + s0 · stencil(u)
[[nodiscard]] Program heat(const Stencil& stencil);

/// Two coupled unknowns, with stencils of products, of stencils and of coordinates. It takes two scalars.
[[nodiscard]] Program nested_pair();

/// All five derivatives of one unknown at radius 4, multiplied together. It takes two scalars.
[[nodiscard]] Program nonlinear();

/// Arbitrary wiring of two unknowns and three more slots: values shared, unused, stored twice and handed on.
/// It takes two scalars, and amplifies little if they are small.
[[nodiscard]] Program tangled(unsigned seed);

/// Harmonic-mean fluxes of unknown 0 across faces and corners, with a conductivity made from given plane 2,
/// masked by the sign of given plane 0. Unknown 1 feeds no stencil. It takes two scalars.
[[nodiscard]] Program masked_fluxes();

/// Stencils and shifts of random fractions, of given planes 0 and 1, and of a shift. It takes two scalars.
[[nodiscard]] Program noisy();

inline constexpr int response_scalars = 3;

/// A wall's response, below 1 in size, that depends on the cell, its coordinates and all three scalars. It
/// has 5 instructions per round.
[[nodiscard]] Program response(int rounds);

/// A Runge-Kutta-Chebyshev step on slots (Y_j, Y_j-1, Y_0, F_0). Each program takes four scalars.
struct Chebyshev {
  Program start;  ///< From (Y_0, none, none, F_0).
  Program stage;
  Program finish;  ///< To (Y_s, none, none, F_s), watching an error estimate and Y_s.
};

[[nodiscard]] Chebyshev chebyshev(const Stencil& stencil);

/// Follows `height` · sin(2 x) between -1 and 1, on knots that crowd towards 0 like this odd power.
[[nodiscard]] std::shared_ptr<const Curve> sine_curve(int points, int crowding = 1, double height = 1);

/// u + scalar 0 · L(curve(u)).
[[nodiscard]] Program tabulated_heat();

/// A wall's response of scalar 0 · h(u) · u, for a curve h of this height.
[[nodiscard]] Program tabulated_response(double height);

}  // namespace equipde::samples
