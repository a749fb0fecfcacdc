#include "models/pinn/assessment.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "models/constraints/symmetry.hpp"
#include "models/pinn/random_fields.hpp"
#include "solver/simulation.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;

double finite_or_lost(const Tensor& value) {
  const auto number = value.item<double>();
  return number < Assessment::lost ? number : Assessment::lost;
}

/// The case as the ordinary solver takes it, with a time error far below the network's.
Case reference_case(Case problem, const Design& design, std::span<const Field> initial, int steps) {
  problem.time = {.frames = {steps * design.dt}, .tolerance = 1e-7};
  problem.operator_name = {design.op.name, ""};
  problem.precision = Precision::f64;
  problem.probes.clear();
  problem.integrals.clear();
  for (std::size_t f = 0; f < initial.size(); ++f) {
    FormulaOrFile& data = problem.unknowns[f].initial;
    data = {{"", data.where}, FieldSource("initial state"), FieldView(initial[f])};
  }
  return problem;
}

struct Rollout {
  std::vector<double> errors;  ///< After each `rollout_steps`, for as long as the solver gets.
  double residual = 0;         ///< The mean over the steps.
  double step_error = 0;       ///< The largest.
};

class Judge {
 public:
  Judge(const Case& problem, const Design& design, Step& step, const Progress& progress)
      : problem_(problem), design_(design), step_(step), progress_(progress) {}

  Rollout roll_out(Tensor state, int steps) {
    const Tensor amplitudes = design_.amplitudes(state.options());
    const Tensor origin = state.mean({2, 3}, true);
    const auto scaled = [&](const Tensor& values) {
      return (values.to(state.device()) - origin) / amplitudes;
    };
    std::vector<Field> fields(state.size(1), Field(problem_.grid.x.cells, problem_.grid.y.cells));
    copy_to_fields(state, fields);
    Simulation solver(reference_case(problem_, design_, fields, steps), Device::cpu);
    Tensor sums = scaled(state).mean({2, 3});
    Tensor squares = scaled(state).square().mean({2, 3});

    Rollout rollout;
    for (int done = 1; done <= steps; ++done) {
      check_interrupt(progress_);
      try {
        solver.advance_to(done * design_.dt);
      } catch (const Diverged&) {
        break;
      }
      const Step::Outcome outcome = step_(state, (done - 1) * design_.dt);
      rollout.step_error =
          std::max(rollout.step_error, std::min(step_.error_of(outcome, state), Assessment::lost));
      state = outcome.next;
      rollout.residual += finite_or_lost(outcome.residual.sqrt()) / steps;
      for (std::size_t i = 0; i < violations.size(); ++i)
        violations[i] = std::max(violations[i], finite_or_lost(outcome.violations[i].abs().max()));

      for (int f = 0; f < std::ssize(fields); ++f) fields[f] = solver.field(f);
      const Tensor reference = scaled(to_tensor(fields));
      sums += reference.mean({2, 3});
      squares += reference.square().mean({2, 3});
      if (done % rollout_steps != 0) continue;
      constexpr double least_variance = 1e-12;  // For a state that stays uniform.
      const Tensor variance = squares / (done + 1) - (sums / (done + 1)).square() + least_variance;
      const Tensor distance = (scaled(state) - reference).square().mean({2, 3});
      rollout.errors.push_back(finite_or_lost((distance / variance).max().sqrt()));
    }
    return rollout;
  }

  std::array<double, constraint_names.size()> violations{};

 private:
  const Case& problem_;
  const Design& design_;
  Step& step_;
  const Progress& progress_;
};

}  // namespace

void check_interrupt(const Progress& progress) {
  if (progress.should_stop()) throw Interrupted("interrupted; no model was written");
}

Assessment assess(const Case& problem, const System& system, const Design& design, const Network& network,
                  const Random& random, at::Device device, const Progress& progress) {
  // Large grids get fewer and shorter rollouts: about this many updates of a cell, for each of the two kinds.
  constexpr double cell_steps = 4e6;
  const double affordable = cell_steps / rollout_steps / static_cast<double>(problem.grid.cell_count());
  const int count = static_cast<int>(std::clamp(affordable, 1.0, 8.0));
  const double own_length = std::min(std::ceil(design.end / design.dt / rollout_steps - 1e-9), affordable);

  const at::NoGradGuard no_gradients;
  Step step(system, design, network, device);
  RandomFields fields(system, step.equations(), design.ranges(), random);
  Judge judge(problem, design, step, progress);
  Assessment result;
  for (int i = 0; i < count; ++i) {
    progress.report(1, "comparing with the solver");
    const Rollout rollout = judge.roll_out(fields.smooth(1, 0), rollout_steps);
    if (rollout.errors.empty()) continue;  // The solution itself blows up.
    ++result.unseen_count;
    result.residual += (rollout.residual - result.residual) / result.unseen_count;
    result.mean_error += (rollout.errors[0] - result.mean_error) / result.unseen_count;
    result.worst_error = std::max(result.worst_error, rollout.errors[0]);
  }
  const int own_steps = rollout_steps * static_cast<int>(std::clamp(own_length, 1.0, 25.0));
  const Rollout own = judge.roll_out(initial_state(system).to(device), own_steps);
  result.own_errors = own.errors;
  result.own_step_error = own.step_error;
  result.violations = judge.violations;
  result.equivariance_error = constraints::symmetry_error(
      [&](const Tensor& input) { return network.forward(input); }, constraints::Symmetry::quarter_turns(),
      step.network_input(fields.smooth(1, 0), 0));
  return result;
}

}  // namespace equipde::pinn
