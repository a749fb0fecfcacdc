// What the compact network is trained to do: fit random polynomials, and respect limits on plane waves.
#pragma once

#include <functional>
#include <vector>

#include "models/compact/network.hpp"

namespace equipde {

/// A sum of squared residuals, each a function of the network's output at the centre of a patch.
struct LossTerm {
  at::Tensor patches;  ///< [count, 1, side, side]

  /// From invariants [count] to one or more errors [count]. Entry i depends on patch i alone.
  std::function<std::vector<at::Tensor>(const InvariantTensors&)> errors;

  /// A linear map along the patches that turns errors [count, ...] into residuals.
  std::function<at::Tensor(const at::Tensor&)> mix = [](const at::Tensor& errors) { return errors; };
};

/// Relative errors of all invariants on broadband polynomials, each seen at several rotations. The errors'
/// spread over the rotations weighs far more than their mean. `slope` · x is added to each polynomial.
[[nodiscard]] LossTerm polynomial_fit(int radius, double slope, Random& random, at::Device device);

/// Hinges, zero wherever the limit is met, that keep the Laplacian's symbol negative and bounded, the
/// gradient's bounded, and the Laplacian's worst error and anisotropy within what this radius can reach.
[[nodiscard]] std::vector<LossTerm> laplacian_limits(int radius, at::Device device);

/// A hinge on growing modes of directional second derivatives.
[[nodiscard]] LossTerm directional_limit(int radius, at::Device device);

}  // namespace equipde
