// A PINN as a model file of the kind "pinn", which fits only the case that it was trained for.
#pragma once

#include "data/formats/model_file.hpp"
#include "models/pinn/assessment.hpp"

namespace equipde::pinn {

[[nodiscard]] ModelFile to_model(const Case& problem, const Design& design, const Network& network,
                                 const Assessment& assessment);

struct Stored {
  Design design;
  std::shared_ptr<Network> network;
  double unseen_error = 0;  ///< These are the assessment's.
  std::vector<double> own_errors;
  double own_step_error = 0;
};

/// Throws InputError if the model is damaged, or was trained for another grid, dt, equation or wall.
[[nodiscard]] Stored from_model(const ModelFile& model, const std::string& where, const Case& problem,
                                const System& system);

}  // namespace equipde::pinn
