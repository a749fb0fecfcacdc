// Training of a network that takes a case's time step. Programs call it through `load_models`.
#pragma once

#include <cstdint>

#include "data/base/json.hpp"
#include "data/files/output_file.hpp"
#include "data/progress.hpp"
#include "solver/cases/case.hpp"
#include "solver/devices/device.hpp"

namespace equipde {

/// Returns the summary. Throws InputError and Interrupted.
Json train_pinn(const Case& problem, std::int64_t seed, OutputFile output, Device device,
                const Progress& progress);

}  // namespace equipde
