// The models library as the rest of the program sees it: no LibTorch here, and none loaded until asked for.
#pragma once

#include <cstdint>
#include <functional>

#include "solver/device.hpp"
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

struct ModelsLibrary {
  /// Trains the compact network from random weights, and folds it. Throws InputError.
  TrainedStencils (*train_compact)(const CompactTraining& training);
};

/// Loads lib/libequipde_models.so from beside the program's folder. Throws InputError if it was not built.
[[nodiscard]] const ModelsLibrary& load_models();

}  // namespace equipde

/// The shared library's one entry point.
extern "C" const equipde::ModelsLibrary* equipde_models();
