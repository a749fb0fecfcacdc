// A deep network as the whole-plane operation that supplies a system's invariants.
#pragma once

#include <memory>
#include <string>

#include "solver/devices/network.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// Wherever the network sees a wall, the operator's stencils stay. Throws InputError, with `name` as the
/// place, if it would act on no cell.
void take_invariants_from(std::unique_ptr<InvariantNetwork> network, const std::string& name, System& system);

}  // namespace equipde
