// A trained PINN, as the solver uses it.
#pragma once

#include "solver/devices/network.hpp"

namespace equipde {

[[nodiscard]] std::unique_ptr<StepNetwork> open_step_network(const ModelFile& model, const std::string& where,
                                                             const Case& problem, const System& system,
                                                             Device device);

}  // namespace equipde
