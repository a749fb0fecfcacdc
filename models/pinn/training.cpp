#include "models/pinn/training.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "data/error.hpp"
#include "models/learning/optimizer.hpp"
#include "models/pinn/random_fields.hpp"
#include "models/pinn/stored.hpp"
#include "solver/cases/case_pinn.hpp"

namespace equipde {
namespace {

using at::Tensor;
using namespace pinn;

/// The layers take the streams from 0 on.
enum RandomStream : std::uint8_t { training_fields = 100, training_choices, unseen_fields };

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Batches that start as random fields, and are carried on by the network's own steps. It so learns the
/// states that the equation makes, such as sharp fronts, and learns to damp its own errors.
class Rollouts {
 public:
  Rollouts(const System& system, const Tensor& initial, const Design& design, Step& step, std::uint64_t seed)
      : design_(design),
        step_(step),
        fields_(system, step.equations(), design.ranges(), Random(seed, training_fields)),
        random_(seed, training_choices),
        initial_(initial.to(step.equations().options())) {}

  /// Advances the next batch by one step, with gradients.
  Step::Outcome advance() {
    constexpr double noise_per_change = 0.5;
    constexpr double hopeless_residual = 0.1;
    Batch& batch = batches_[count_++ % batches_.size()];
    if (batch.steps_left == 0) batch = fresh_batch();
    const bool augments = design_.network == PinnOptions::Network::augmented;
    Step::Outcome outcome = step_(fields_.roughened(batch.states, noise_per_change * batch.change),
                                  batch.time, augments ? static_cast<int>(count_ % 4) : 0);
    const bool goes_on = (outcome.residual < hopeless_residual).all().item<bool>();
    batch = {outcome.next.detach(), outcome.change, batch.time + design_.dt,
             goes_on ? batch.steps_left - 1 : 0};
    return outcome;
  }

 private:
  struct Batch {
    Tensor states;
    Tensor change;  ///< Sets the size of the noise.
    double time = 0;
    int steps_left = 0;
  };

  Batch fresh_batch() {
    constexpr std::size_t cells_per_batch = 2048;
    constexpr std::size_t most_states = 16;
    constexpr double own_share = 0.25;
    constexpr double longest = 100;
    constexpr double faintest_noise = 1e-2;
    const auto size = static_cast<int>(
        std::clamp<std::size_t>(cells_per_batch / step_.equations().grid().cell_count(), 1, most_states));
    const double steps = std::pow(std::min(design_.end / design_.dt, longest), random_.uniform(0, 1));
    const bool is_own = random_.uniform(0, 1) < own_share;
    const double time = is_own ? 0 : random_.uniform(0, design_.end - steps * design_.dt);
    return {is_own ? fields_.near(initial_, size) : fields_.smooth(size, time),
            at::full({size}, std::pow(faintest_noise, random_.uniform(0.2, 1)), initial_.options()), time,
            static_cast<int>(steps)};
  }

  const Design& design_;
  Step& step_;
  RandomFields fields_;
  Random random_;
  Tensor initial_;
  std::array<Batch, 15>
      batches_;  ///< Their number is odd, so that each meets every turn of the augmentation.
  std::size_t count_ = 0;
};

/// The root of equation 4 of the paper. A state counts for no more than one that is missed altogether.
Tensor loss_of(const Step::Outcome& outcome, double penalty_weight) {
  const Tensor residual = outcome.residual.nan_to_num(0, 0, 0);
  const Tensor squares =
      (residual / residual.detach().clamp_min(1)).mean() + penalty_weight * outcome.penalty;
  return (squares + 1e-20).sqrt();
}

/// Returns the number of steps taken.
std::int64_t fit(Network& network, Rollouts& rollouts, const PinnOptions& options, bool has_context,
                 const Progress& progress) {
  // Training for a given time keeps to a long schedule by skipping whole rounds of the optimizer's
  // bookkeeping.
  constexpr std::int64_t round = 100;
  const std::int64_t steps =
      options.seconds ? 1000 * round : options.steps.value_or(has_context ? 4000 : 2000);
  Optimizer optimizer(parameters_of(network), {.steps = steps, .peak_rate = 1e-2});
  const double start = processor_seconds();
  for (std::int64_t step = 0;; ++step) {
    check_interrupt(progress);
    const double done = options.seconds ? (processor_seconds() - start) / *options.seconds
                                        : static_cast<double>(step) / static_cast<double>(steps);
    if (done >= 1) return step;
    progress.report(done, "training");
    const auto scheduled =
        options.seconds ? static_cast<std::int64_t>(done * 1000) * round + step % round : step;
    optimizer.descend(loss_of(rollouts.advance(), options.penalty_weight), scheduled);
  }
}

Json summary_of(const System& system, const Design& design, const Assessment& assessment) {
  Json summary{{"network", name_of(design.network)},
               {"operator", design.op.name},
               {"channels", design.channels},
               {"layers", design.layers},
               {"reach", design.reach()},
               {"dt", design.dt},
               {"euler_steps", design.euler_steps()},
               {"residual", assessment.residual},
               {"rollout_steps", rollout_steps},
               {"unseen_fields", assessment.unseen_count},
               {"rollout_error", assessment.mean_error},
               {"worst_rollout_error", assessment.worst_error},
               {"own_rollout_errors", assessment.own_errors},
               {"equivariance_error", assessment.equivariance_error}};
  for (int f = 0; f < system.size(); ++f) {
    const auto& [range, stiffness, is_conserved] = design.unknowns[f];
    summary["fields"][system.equations[f].name] = {
        {"range", {range.low, range.high}}, {"conserved", is_conserved}, {"positive", range.is_positive}};
  }
  const std::array forms{design.walls, design.initial, design.conservation, design.positivity};
  const std::array applies{!system.grid.x.periodic || !system.grid.y.periodic, true,
                           std::ranges::any_of(design.unknowns, &Design::Unknown::is_conserved),
                           std::ranges::any_of(design.ranges(), &ValueRange::is_positive)};
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (!applies[i]) continue;
    summary["constraints"][constraint_names[i]] = {{"form", name_of(forms[i])},
                                                   {"violation", assessment.violations[i]}};
  }
  return summary;
}

}  // namespace

Json train_pinn(const Case& problem, std::int64_t seed, OutputFile output, Device device,
                const Progress& progress) {
  if (seed < 0) throw InputError("--seed", fmt::format("{} is negative; use 0 or more", seed));
  check_supported(problem);
  const System system(problem);
  check_supported(system);
  // The tensors are too small for a GPU to repay its launches, so `auto` means the CPU.
  device = choose_device(device, /*cpu_seconds=*/0);
  const at::Device where_to_run = prepare_torch(device);
  const Design design = design_for(problem, system);
  const System part = training_system(problem, system, design);

  const auto network = make_network(system, design, seed);
  network->to(where_to_run);
  Step step(part, design, *network, where_to_run);
  Rollouts rollouts(part, initial_state(system), design, step, seed);
  const auto start = std::chrono::steady_clock::now();
  const double processor_start = processor_seconds();
  const std::int64_t steps = fit(*network, rollouts, problem.pinn, !design.context_means.empty(), progress);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const double processor_time = processor_seconds() - processor_start;

  std::int64_t weights = 0;
  for (const Tensor& parameter : network->parameters()) {
    if (!parameter.isfinite().all().item<bool>())
      throw std::runtime_error("the training diverged; try a shorter dt");
    weights += parameter.numel();
  }
  const Assessment assessment =
      assess(problem, system, design, *network, Random(seed, unseen_fields), where_to_run, progress);
  ModelFile model = to_model(problem, design, *network, assessment);
  model.training.insert({{"seed", seed},
                         {"device", std::string(name_of(device))},
                         {"steps", steps},
                         {"network", std::string(name_of(design.network))},
                         {"residual", assessment.residual},
                         {"rollout_error", assessment.mean_error}});
  write_model_file(output.staging_path(), model);
  output.publish();

  Json summary{{"output", output.path().string()},
               {"seed", seed},
               {"device", name_of(device)},
               {"weights", weights},
               {"training_cells", {part.grid.x.cells, part.grid.y.cells}},
               {"steps", steps},
               {"seconds", seconds},
               {"cpu_seconds", processor_time},
               {"tolerance", problem.pinn.tolerance.value_or(default_pinn_tolerance)}};
  summary.update(summary_of(system, design, assessment));
  return summary;
}

}  // namespace equipde
