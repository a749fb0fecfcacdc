// One time step by the network: its inputs, the constraints on its outputs, and the equation's residual.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "models/constraints/integrals.hpp"
#include "models/pinn/modes.hpp"
#include "models/pinn/network.hpp"
#include "models/pinn/traits.hpp"
#include "models/tensors/tensor_system.hpp"

namespace equipde::pinn {

inline constexpr std::array constraint_names{"walls", "initial", "conservation", "positivity"};

/// With new weights.
[[nodiscard]] std::shared_ptr<Network> make_network(const System& system, const Design& design,
                                                    std::uint64_t seed);

/// The network gives the state at the start of the step and at three stages. The cubic through them should
/// satisfy the equation at the stages, which is Radau IIA collocation: fifth order, and damping for stiff
/// waves.
class Step {
 public:
  struct Outcome {
    at::Tensor next;
    /// [batch]: about the change that the rates call for, in amplitudes.
    at::Tensor change;
    /// [batch]: the mean square of the residual over that change.
    at::Tensor residual;
    /// By how much each of `constraint_names` is missed, in amplitudes: [batch, ...].
    std::array<at::Tensor, constraint_names.size()> violations;
    /// The sum of their mean squares over the change, for those that are not hard.
    at::Tensor penalty;
  };

  /// The system, the design and the network outlive it.
  Step(const System& system, const Design& design, const Network& network, at::Device device);

  [[nodiscard]] TensorSystem& equations() { return equations_; }

  /// For augmentation, the network sees its input turned. Without gradients, the design's averages are taken.
  [[nodiscard]] Outcome operator()(const at::Tensor& state, double time, int quarter_turns = 0);

  /// Estimates the relative error of one state's step. Where a nonlinear step smooths most of the state away,
  /// what is left may grow, so the error counts against that rather than the change.
  [[nodiscard]] double error_of(const Outcome& outcome, const at::Tensor& state) const;

  /// What the network is given for a state.
  [[nodiscard]] at::Tensor network_input(const at::Tensor& state, double time);

 private:
  // Stages are [batch, stages, unknowns, y, x].
  using StageFunction = std::function<at::Tensor(const at::Tensor& state, double time)>;
  [[nodiscard]] at::Tensor at_each_stage(const StageFunction& function, const at::Tensor& stages,
                                         double time) const;
  [[nodiscard]] at::Tensor extend(const at::Tensor& stages, double time);
  [[nodiscard]] at::Tensor increments(const at::Tensor& extended, double time);
  [[nodiscard]] at::Tensor held(const at::Tensor& state) const;
  [[nodiscard]] at::Tensor input_of(const at::Tensor& extended, const at::Tensor& increments, double time);
  [[nodiscard]] at::Tensor averaged_output(const at::Tensor& input, const at::Tensor& state, double time);
  [[nodiscard]] at::Tensor constrained(const at::Tensor& stages, const at::Tensor& means) const;
  [[nodiscard]] at::Tensor weighted_squares(const at::Tensor& stages) const;

  const Design& design_;
  const Network& network_;
  bool depends_on_time_;
  Traits traits_;
  TensorSystem equations_;
  TensorSystem::Formulas context_;
  int output_margin_;  ///< With soft walls the network gives the ghost cells too.
  constraints::Quadrature cells_;
  std::vector<Modes> modes_;
  std::vector<at::Tensor> mode_weights_;
  at::Tensor amplitudes_;
  at::Tensor is_conserved_;
  at::Tensor is_positive_;
};

}  // namespace equipde::pinn
