// How closely, and how evenly over directions, an operator differentiates waves.
#pragma once

#include "solver/operators/stencil_operator.hpp"

namespace equipde {

struct Accuracy {
  double error = 0;   ///< Relative.
  double spread = 0;  ///< The part of the error that changes when the field is turned, on the same scale.
};

/// Over all plane waves at least `shortest_wave` cells long: the worst relative error, and the largest
/// difference between the relative errors of two waves that differ only in direction.
[[nodiscard]] Accuracy laplacian_accuracy(const Stencil& lap, double shortest_wave);

struct NonlinearAccuracy {
  Accuracy grad_sq;
  Accuracy grad_hess_grad;
  Accuracy hess_sq;
};

/// On a fixed set of sums of four plane waves, which no training sees, each turned through a quarter turn in
/// small steps. Wavenumbers are uniform up to that of `shortest_wave` cells. Gives the root mean square of
/// the error, and of its departure from its mean over the turns, relative to that of the invariant.
[[nodiscard]] NonlinearAccuracy nonlinear_accuracy(const Stencils& stencils, double shortest_wave = 4);

}  // namespace equipde
