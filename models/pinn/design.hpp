// All that defines a PINN besides its weights, and how it is chosen for a case.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "solver/equations/system.hpp"
#include "solver/operator.hpp"

namespace equipde::pinn {

/// Training covers at least this many steps in a row, and is judged by them.
inline constexpr int rollout_steps = 20;

/// The values of one unknown that training covers.
struct ValueRange {
  double low = 0;
  double high = 0;
  bool is_positive = false;

  [[nodiscard]] double centre() const { return (low + high) / 2; }
  [[nodiscard]] double amplitude() const { return (high - low) / 2; }
};

struct Design {
  struct Unknown {
    ValueRange range;
    double stiffness = 0;       ///< dt times a bound on its rate's response to it. Euler's limit is 2.
    bool is_conserved = false;  ///< Whether its integral changes only by given sources and fluxes.
  };

  StencilOperator op;  ///< Of the residual.
  double dt = 0;
  double end = 0;  ///< Training covers the times up to this.

  PinnOptions::Network network = PinnOptions::Network::group;
  int channels = 0;  ///< Per layer, all orientations together.
  int layers = 0;
  int window = 0;
  PinnOptions::Constraint walls{}, initial{}, conservation{}, positivity{};

  /// Symmetries of a nonlinear equation that the layers lack. A rollout averages over them, since patterns
  /// such as crossing fronts are unstable, and last only as long as their symmetry is exact.
  bool averages_mirrors = false;
  bool averages_signs = false;

  std::vector<Unknown> unknowns;
  std::vector<double> context_means;
  std::vector<double> context_spreads;

  /// How many cells the network sees each way.
  [[nodiscard]] int reach() const { return layers * (window / 2); }
  [[nodiscard]] std::vector<ValueRange> ranges() const;
  /// Of the unknowns, as [unknowns, 1, 1].
  [[nodiscard]] at::Tensor amplitudes(const at::TensorOptions& options) const;
  /// dt over the longest stable Euler step.
  [[nodiscard]] double euler_steps() const;
};

/// The case's own, as [1, unknowns, y, x]. Throws InputError if it is not finite.
[[nodiscard]] at::Tensor initial_state(const System& system);

/// Throws InputError if the step is too long, or an option does not suit the case.
[[nodiscard]] Design design_for(const Case& problem, const System& system);

/// Measures again the scales of the context that follow the discretization, which may have changed since a
/// stored design was made.
void rescale_context(Design& design, const Case& problem, const System& system);

/// The system on the part of its grid that training needs. Throws InputError if that is too large.
[[nodiscard]] System training_system(const Case& problem, const System& system, const Design& design);

}  // namespace equipde::pinn
