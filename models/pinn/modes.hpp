// The waves that fit between an unknown's walls: the eigenvectors of the five-point Laplacian, without wall
// data.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "solver/equations/system.hpp"

namespace equipde::pinn {

/// Fields are [..., y, x].
class Modes {
 public:
  /// Walls that respond to the unknown are linearized about `value`. `continued` adds `margin` >= 1 cells.
  Modes(const System& system, int unknown, double value, int margin, const at::TensorOptions& options);

  /// The eigenvalue of -h² Δ of each mode, from 0 to 8, as [y, x].
  [[nodiscard]] const at::Tensor& eigenvalues() const { return eigenvalues_; }

  /// Both keep sums of squares.
  [[nodiscard]] at::Tensor amplitudes(const at::Tensor& fields) const;
  [[nodiscard]] at::Tensor fields(const at::Tensor& amplitudes) const;

  /// Each mode goes on past the walls as the wave that it is. That gives the odd image at a fixed value, the
  /// even one at a fixed gradient, and the image for which convection too commutes with filtering.
  [[nodiscard]] at::Tensor continued(const at::Tensor& fields) const;

 private:
  std::array<at::Tensor, 2> bases_;  ///< By axis: [cells, modes].
  std::array<at::Tensor, 2> continuations_;
  at::Tensor eigenvalues_;
};

}  // namespace equipde::pinn
