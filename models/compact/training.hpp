// Training of the compact network.
#pragma once

#include <cstdint>
#include <functional>

#include "solver/devices/device.hpp"
#include "solver/operator.hpp"

namespace equipde {

struct CompactTraining {
  int radius = 4;
  std::uint64_t seed = 0;
  Device device = Device::cpu;  ///< From `choose_device`.

  /// Called with the fraction done.
  std::function<void(double)> progress = [](double) {};
};

struct TrainedStencils {
  Stencils stencils;
  int weight_count = 0;
  int steps = 0;
  double initial_loss = 0;  ///< On the training polynomials.
  double final_loss = 0;
  double validation_loss = 0;  ///< On as many others.
};

/// Trains the compact network from random weights, and folds it. Throws InputError.
[[nodiscard]] TrainedStencils train_compact(const CompactTraining& training);

}  // namespace equipde
