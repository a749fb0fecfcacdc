// The models library as the rest of the program sees it: no LibTorch here, and none loaded until asked for.
#pragma once

#include "models/pinn/training.hpp"
#include "models/training.hpp"
#include "solver/devices/network.hpp"

namespace equipde {

struct ModelsLibrary : NetworkLoader {
  decltype(&equipde::train) train;
  decltype(&equipde::train_pinn) train_pinn;
};

/// Throws InputError if the library was not built.
[[nodiscard]] inline const ModelsLibrary& load_models() {
  return static_cast<const ModelsLibrary&>(load_networks());
}

}  // namespace equipde
