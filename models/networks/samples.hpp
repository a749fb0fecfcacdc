// What the deep networks are trained on, for unit spacing. The host draws only the random numbers,
// so a seed gives the same samples on every device; the fields are computed on the device.
#pragma once

#include <ATen/core/Tensor.h>

#include "data/base/random.hpp"

namespace equipde {

/// Both are float32.
struct PolynomialSamples {
  at::Tensor fields;      ///< [count, 1, side, side]
  at::Tensor invariants;  ///< The exact values of what `DeepNetwork::forward` gives.
};

/// Plane waves of every length that the grid holds, scaled so that their five-point Laplacian has
/// amplitude 1.
struct WaveSamples {
  /// [2 · count, 1, side, side]: each wave plus white noise, and then minus that noise alone. The Laplacians
  /// of the two halves add up to the waves' only if the network is linear on rough fields.
  at::Tensor fields;
  at::Tensor lowest;  ///< Bounds on a sound Laplacian: the five-point one, and the exact one up to 8/h².
  at::Tensor highest;
};

/// Of square fields with `side` points, for a network that sees `reach` cells each way.
class SampleSource {
 public:
  SampleSource(int side, int reach, at::Device device);

  /// Each is a `paper_polynomial` on a random part of the `paper_patch`.
  [[nodiscard]] PolynomialSamples polynomials(int count, Random& random) const;

  [[nodiscard]] WaveSamples waves(int count, Random& random) const;

 private:
  [[nodiscard]] at::Tensor inner(const at::Tensor& fields) const;

  int side_;
  int reach_;
  at::Tensor points_;  ///< 0, 1, ..., side - 1
  at::Tensor powers_;  ///< [derivative, point of the patch, exponent]
};

}  // namespace equipde
