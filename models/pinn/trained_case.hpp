// The case that a stored PINN was trained for, and whether another is the same.
#pragma once

#include "data/formats/model_file.hpp"
#include "models/pinn/design.hpp"

namespace equipde::pinn {

/// Puts into the model the case's text and the values of the parameters that come from files.
void keep_case(const Case& problem, ModelFile& model);

/// Both cases are discretized by this release and compared by what they compute, so neither their spelling
/// nor the release that trained the model matters. Throws InputError, which names a difference.
void require_trained_case(const ModelFile& model, const std::string& where, const Design& design,
                          const Case& problem, const System& system);

}  // namespace equipde::pinn
