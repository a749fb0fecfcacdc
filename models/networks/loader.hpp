// A trained deep network, as the solver uses it.
#pragma once

#include "solver/devices/network.hpp"

namespace equipde {

[[nodiscard]] std::unique_ptr<InvariantNetwork> open_invariant_network(const ModelFile& model,
                                                                       const std::string& where,
                                                                       Device device);

}  // namespace equipde
