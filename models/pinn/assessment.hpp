// How good a trained PINN is. Only here is the ordinary solver run, and nothing of it reaches the weights.
#pragma once

#include <array>
#include <vector>

#include "data/base/random.hpp"
#include "data/progress.hpp"
#include "models/pinn/step.hpp"

namespace equipde::pinn {

/// An error is the root mean square distance from the ordinary solver, over the standard deviation of all the
/// values that the solver's field has taken so far. Of several unknowns it is the worst.
struct Assessment {
  static constexpr double lost = 1e9;  ///< The error of a rollout that is not finite.

  int unseen_count = 0;
  double residual = 0;    ///< On the steps from unseen fields, relative to their change.
  double mean_error = 0;  ///< After `rollout_steps` from unseen fields.
  double worst_error = 0;
  /// From the case's own initial state, after each `rollout_steps` of its run.
  std::vector<double> own_errors;
  double own_step_error = 0;  ///< The largest `Step::error_of` on that rollout.
  /// The largest on all these steps, in amplitudes.
  std::array<double, constraint_names.size()> violations{};
  double equivariance_error = 0;  ///< Of the network's output, under quarter turns of its input.
};

/// Throws Interrupted.
[[nodiscard]] Assessment assess(const Case& problem, const System& system, const Design& design,
                                const Network& network, const Random& random, at::Device device,
                                const Progress& progress);

/// Throws Interrupted if the job should stop.
void check_interrupt(const Progress& progress);

}  // namespace equipde::pinn
