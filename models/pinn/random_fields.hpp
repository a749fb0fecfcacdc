// The states that a PINN is trained and judged on.
#pragma once

#include <vector>

#include "data/base/random.hpp"
#include "models/pinn/design.hpp"
#include "models/pinn/modes.hpp"
#include "models/tensors/tensor_system.hpp"

namespace equipde::pinn {

/// Uniform from -1 to 1, in float64.
[[nodiscard]] at::Tensor white_noise(Random& random, at::IntArrayRef shape, at::Device device);

class RandomFields {
 public:
  RandomFields(const System& system, TensorSystem& equations, std::vector<ValueRange> ranges,
               const Random& random);

  /// `count` states that satisfy the walls at `time`. Each field is noise filtered over 1.5 to 8 cells, which
  /// fills a random part of its range.
  [[nodiscard]] at::Tensor smooth(int count, double time);

  /// States near random parts of `state`, which may be larger than the grid. Steep parts are preferred.
  [[nodiscard]] at::Tensor near(const at::Tensor& state, int count);

  /// With white noise of up to `size` [batch] amplitudes, which teaches the network to damp the shortest
  /// waves.
  [[nodiscard]] at::Tensor roughened(const at::Tensor& states, const at::Tensor& size);

 private:
  [[nodiscard]] at::Tensor kept_positive(const at::Tensor& states) const;

  TensorSystem& equations_;
  std::vector<ValueRange> ranges_;
  std::vector<Modes> modes_;
  Random random_;
};

}  // namespace equipde::pinn
