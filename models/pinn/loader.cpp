#include "models/pinn/loader.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "data/error.hpp"
#include "models/learning/tensors.hpp"
#include "models/pinn/stored.hpp"
#include "solver/cases/case_pinn.hpp"

namespace equipde {
namespace {

using at::Tensor;
using namespace pinn;

/// Takes steps, and checks each against the equation.
class CheckedSteps final : public StepNetwork {
 public:
  CheckedSteps(const ModelFile& model, const std::string& where, const Case& problem, at::Device device)
      : system_(problem),
        stored_(from_model(model, where, problem, system_)),
        where_(where),
        tolerance_(problem.pinn.tolerance.value_or(default_pinn_tolerance)),
        step_(system_, stored_.design, *stored_.network, device) {
    stored_.network->to(device, problem.precision == Precision::f32 ? at::kFloat : at::kDouble);
    check_record(problem.time.frames.back() / stored_.design.dt);
    static_cast<void>(checked_step(initial_state(system_), 0));  // So that a refusal comes before any output.
  }

  void step(std::span<Field> unknowns, double time) override {
    copy_to_fields(checked_step(to_tensor(unknowns), time), unknowns);
  }

 private:
  /// A residual cannot show that dt is too long for the collocation, or how errors add up. The solver has
  /// shown both.
  void check_record(double steps) const {
    const auto check = [&](double error, std::size_t length, std::string_view start) {
      if (error <= tolerance_) return;
      throw InputError(where_,
                       fmt::format("after training, this PINN was {:.3g}% off in {} steps from {}, above "
                                   "pinn.tolerance = {:g}; train longer, or with a shorter dt",
                                   100 * error, length, start, tolerance_));
    };
    check(stored_.unseen_error, rollout_steps, "unseen fields");
    for (std::size_t i = 0; i < stored_.own_errors.size() && 1.0 * i * rollout_steps + 0.5 < steps; ++i)
      check(stored_.own_errors[i], (i + 1) * rollout_steps, "its case's initial state");
  }

  Tensor checked_step(const Tensor& state, double time) {
    const at::NoGradGuard no_gradients;
    const Tensor on_device = state.to(step_.equations().options());
    const Step::Outcome outcome = step_(on_device, time);
    const double error = step_.error_of(outcome, on_device);
    if (error <= step_limit()) return outcome.next;
    const std::string miss = std::isfinite(error) ? fmt::format("by {:.3g}%", 100 * error) : "altogether";
    throw InputError(
        where_, fmt::format("the PINN's step misses the equation {}, and pinn.tolerance allows {:.3g}%; {}",
                            miss, 100 * step_limit(), remedy(state)));
  }

  /// Errors add up, so a step gets a share of the tolerance, or a little more than in the rollout from the
  /// case's initial state, which the solver has confirmed.
  [[nodiscard]] double step_limit() const {
    constexpr double share = 0.4;
    constexpr double slack = 1.25;
    const bool is_confirmed = !stored_.own_errors.empty() && stored_.own_errors.front() <= tolerance_;
    return std::max(share * tolerance_,
                    is_confirmed ? std::min(slack * stored_.own_step_error, 2 * tolerance_) : 0);
  }

  [[nodiscard]] std::string remedy(const Tensor& state) const {
    const bool is_linear = Traits(system_, stored_.design.op.certificate).is_linear;
    for (int f = 0; f < system_.size(); ++f) {
      const ValueRange& range = stored_.design.unknowns[f].range;
      const auto low = state[0][f].min().item<double>();
      const auto high = state[0][f].max().item<double>();
      const std::string& name = system_.equations[f].name;
      if (range.is_positive && low < 0)
        return fmt::format("{} is declared positive, but is {:.3g}", name, low);
      if (is_linear || (low >= range.low && high <= range.high)) continue;
      return fmt::format(
          "{0} is from {1:.4g} to {2:.4g}, and training covered {3:.4g} to {4:.4g}: train with this "
          "initial state, or set pinn.range.{0}",
          name, low, high, range.low, range.high);
    }
    return "the state is unlike those it was trained on: train with this initial state, or for longer";
  }

  /// As in training. The solver's own changes its discretization when a material turns rough.
  System system_;
  Stored stored_;
  std::string where_;
  double tolerance_;
  Step step_;
};

}  // namespace

std::unique_ptr<StepNetwork> open_step_network(const ModelFile& model, const std::string& where,
                                               const Case& problem, const System& system, Device device) {
  check_supported(problem);
  check_supported(system);
  return std::make_unique<CheckedSteps>(model, where, problem, prepare_torch(device));
}

}  // namespace equipde
