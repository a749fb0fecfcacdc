#include "models/pinn/step.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <numbers>

#include "models/constraints/masks.hpp"
#include "models/constraints/symmetry.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;
using Constraint = PinnOptions::Constraint;

constexpr int stage_count = 3;
constexpr double root6 = std::numbers::sqrt2 * std::numbers::sqrt3;
constexpr std::array<double, stage_count + 1> nodes{0, (4 - root6) / 10, (4 + root6) / 10, 1};
// clang-format off
constexpr std::array radau_weights{
    (88 - 7 * root6) / 360,      (296 - 169 * root6) / 1800, (-2 + 3 * root6) / 225,
    (296 + 169 * root6) / 1800,  (88 + 7 * root6) / 360,     (-2 - 3 * root6) / 225,
    (16 - root6) / 36,           (16 + root6) / 36,          1.0 / 9};
// clang-format on

/// From dt times the rates at the stages, [batch, stages or 1, ...], to their integrals up to each stage.
Tensor integrated(const Tensor& increments) {
  const Tensor weights = at::tensor(at::ArrayRef<double>(radau_weights)).to(increments.options());
  const Tensor each = increments.flatten(2).expand({-1, stage_count, -1});
  return weights.view({stage_count, stage_count}).matmul(each).unflatten(2, increments.sizes().slice(2));
}

/// The cells outside the grid, as [..., cells, 1].
Tensor ghosts_of(const Tensor& extended, int margin) {
  const Tensor rows = extended.slice(-2, margin, -margin);
  return at::cat({extended.slice(-2, 0, margin).flatten(-2), extended.slice(-2, -margin).flatten(-2),
                  rows.slice(-1, 0, margin).flatten(-2), rows.slice(-1, -margin).flatten(-2)},
                 -1)
      .unsqueeze(-1);
}

Tensor per_channel(const std::vector<double>& values, const at::TensorOptions& options) {
  return at::tensor(values).to(options).view({-1, 1, 1});
}

}  // namespace

std::shared_ptr<Network> make_network(const System& system, const Design& design, std::uint64_t seed) {
  const Traits traits(system, design.op.certificate);
  const Channels channels{.signals = system.size() * (system.depends_on_time() ? stage_count : 1),
                          .context = static_cast<int>(traits.context.size()),
                          .outputs = system.size() * (stage_count + 1),
                          .is_linear = traits.is_linear};
  return std::make_shared<Network>(design, channels, seed);
}

Step::Step(const System& system, const Design& design, const Network& network, at::Device device)
    : design_(design),
      network_(network),
      depends_on_time_(system.depends_on_time()),
      traits_(system, design.op.certificate),
      equations_(system, design.op.stencils, device),
      context_(equations_.compile(traits_.context)),
      output_margin_(design.walls == Constraint::hard ? 0 : equations_.reach()),
      cells_(constraints::Quadrature::cells({system.grid.y.cells, system.grid.x.cells}, 1, device)),
      amplitudes_(design.amplitudes(equations_.options())) {
  std::vector<double> is_conserved;
  std::vector<double> is_positive;
  for (int f = 0; f < system.size(); ++f) {
    const Design::Unknown& unknown = design.unknowns[f];
    is_conserved.push_back(unknown.is_conserved ? 1 : 0);
    is_positive.push_back(unknown.range.is_positive ? 1 : 0);
    const Modes& modes = modes_.emplace_back(system, f, unknown.range.centre(),
                                             design.reach() + output_margin_, equations_.options());
    // An error in a stiff wave leaves a residual that is larger by about this gain, which would hide the long
    // waves.
    constexpr double mean_weight = 0.3;

    const Tensor stiffness =
        unknown.stiffness * (modes.eigenvalues() / 8).pow(std::max(traits_.orders[f], 2) / 2.0);
    mode_weights_.push_back(1 / ((1 + mean_weight * stiffness) * unknown.range.amplitude()));
  }
  is_conserved_ = per_channel(is_conserved, equations_.options());
  is_positive_ = per_channel(is_positive, equations_.options());
}

Step::Outcome Step::operator()(const Tensor& state, double time, int quarter_turns) {
  const Tensor extended = extend(held(state), time);
  const Tensor first_increments = increments(extended, time);
  const constraints::GridMove turn{quarter_turns};
  const constraints::GridMove turn_back{(4 - quarter_turns) % 4};
  const Tensor input = input_of(extended, first_increments, time);
  const Tensor output = at::GradMode::is_enabled() ? turn_back(network_.forward(turn(input)))
                                                   : averaged_output(input, state, time);
  // One state on which the equation has no slope must not spoil the weights.
  if (output.requires_grad())
    output.register_hook([](const Tensor& slope) { return slope.nan_to_num(0, 0, 0); });

  const Tensor raw = output.to(at::kDouble).unflatten(1, {stage_count + 1, -1}) * amplitudes_;
  const Tensor times = at::tensor(at::ArrayRef<double>(nodes)).to(raw.options()).view({-1, 1, 1, 1});
  const Tensor changes = design_.initial == Constraint::hard ? constraints::masked(raw, times) : raw;
  const Tensor path = state.unsqueeze(1) + cropped(changes, output_margin_);
  const Tensor start = path.narrow(1, 0, 1);
  const Tensor free_stages = path.slice(1, 1);
  const Tensor means = state.mean({2, 3}).unsqueeze(1) + integrated(first_increments.mean({3, 4}));
  const Tensor stages = constrained(free_stages, means);

  Tensor extended_stages = extend(stages, time);
  Tensor wall_misses = at::zeros_like(start.detach());
  if (design_.walls == Constraint::penalty) {
    const Tensor misses = extended + changes.slice(1, 1) - extend(free_stages, time);
    extended_stages = extended_stages + misses;
    wall_misses = ghosts_of(misses, output_margin_);
  }
  const Tensor residual = stages - start - integrated(increments(extended_stages, time));

  // Near a steady state the error counts against a small share of the state's variation instead.
  constexpr double least_share = 1e-3;
  constexpr double least_change = 1e-6;
  const Tensor variation = (state / amplitudes_).var({2, 3}, /*unbiased=*/false).mean(1);
  const Tensor change_squared = weighted_squares(first_increments) + least_share * least_share * variation +
                                least_change * least_change;
  Outcome outcome{
      .next = stages.select(1, -1),
      .change = change_squared.sqrt(),
      .residual = weighted_squares(residual) / change_squared,
      .violations = {wall_misses / amplitudes_, (start - state.unsqueeze(1)) / amplitudes_,
                     (cells_.mean(stages) - means).unsqueeze(-1).unsqueeze(-1) * is_conserved_ / amplitudes_,
                     stages.clamp_max(0) * is_positive_ / amplitudes_},
      .penalty = at::zeros({}, state.options())};
  const std::array forms{design_.walls, design_.initial, design_.conservation, design_.positivity};
  for (std::size_t i = 0; i < forms.size(); ++i) {
    if (forms[i] == Constraint::hard) continue;
    const Tensor relative = outcome.violations[i] / outcome.change.view({-1, 1, 1, 1, 1});
    outcome.penalty = outcome.penalty + constraints::condition_penalty(relative);
  }
  return outcome;
}

double Step::error_of(const Outcome& outcome, const Tensor& state) const {
  constexpr double least_left = 0.1;
  const auto error = outcome.residual.sqrt().item<double>();
  if (traits_.is_linear) return error;
  const Tensor left = ((outcome.next - state.mean({2, 3}, true)) / amplitudes_).square().mean().sqrt();
  return error / (left / outcome.change).clamp(least_left, 1).item<double>();
}

Tensor Step::network_input(const Tensor& state, double time) {
  const Tensor extended = extend(held(state), time);
  return input_of(extended, increments(extended, time), time);
}

Tensor Step::at_each_stage(const StageFunction& function, const Tensor& stages, double time) const {
  if (!depends_on_time_) return function(stages.flatten(0, 1), time).unflatten(0, {stages.size(0), -1});
  std::vector<Tensor> results(stage_count);
  for (int i = 0; i < stage_count; ++i)
    results[i] = function(stages.select(1, i), time + nodes[i + 1] * design_.dt);
  return at::stack(results, 1);
}

Tensor Step::extend(const Tensor& stages, double time) {
  return at_each_stage([&](const Tensor& state, double now) { return equations_.extend(state, now); }, stages,
                       time);
}

/// dt times the rates.
Tensor Step::increments(const Tensor& extended, double time) {
  return design_.dt *
         at_each_stage([&](const Tensor& state, double now) { return equations_.rates(state, now); },
                       extended, time);
}

/// The stages of a state that does not change. One stands for all if nothing depends on time.
Tensor Step::held(const Tensor& state) const {
  return state.unsqueeze(1).expand({-1, depends_on_time_ ? stage_count : 1, -1, -1, -1});
}

Tensor Step::input_of(const Tensor& extended, const Tensor& increments, double time) {
  const int margin = design_.reach() + output_margin_;
  std::vector<Tensor> channels(modes_.size());
  for (int f = 0; f < std::ssize(modes_); ++f)
    channels[f] = modes_[f].continued(increments.select(2, f) / design_.unknowns[f].range.amplitude());
  if (!traits_.context.empty()) {
    const Tensor context = equations_.evaluate(context_, extended.select(1, 0), time + design_.dt / 2);
    const Tensor centred = context - per_channel(design_.context_means, context.options());
    channels.push_back(
        folded(centred / per_channel(design_.context_spreads, context.options()), equations_.grid(), margin));
  }
  return at::cat(channels, 1).to(network_.parameters().front().dtype()).nan_to_num(0, 0, 0);
}

Tensor Step::averaged_output(const Tensor& input, const Tensor& state, double time) {
  constraints::Map network = [this](const Tensor& given) { return network_.forward(given); };
  if (design_.averages_mirrors) network = constraints::symmetrized(network, constraints::Symmetry::mirror());
  return design_.averages_signs ? (network(input) - network(network_input(-state, time))) / 2
                                : network(input);
}

/// `means` are what conserved unknowns must have. Negative values are cut off, since a smooth ramp would lift
/// every zero, and unstable states would grow from that.
Tensor Step::constrained(const Tensor& stages, const Tensor& means) const {
  std::vector<Tensor> fields = stages.unbind(2);
  for (int f = 0; f < std::ssize(fields); ++f) {
    const Tensor totals = means.select(2, f) * cells_.volume();
    const bool conserves = design_.unknowns[f].is_conserved && design_.conservation == Constraint::hard;
    if (conserves) fields[f] = constraints::shift_to_integral(fields[f], cells_, totals);
    if (design_.unknowns[f].range.is_positive && design_.positivity == Constraint::hard) {
      fields[f] = conserves
                      ? constraints::rescale_to_integral(fields[f], cells_, totals.nan_to_num().clamp_min(0))
                      : fields[f].clamp_min(0);
    }
  }
  return at::stack(fields, 2);
}

/// [batch]: the mean square, in amplitudes, with stiff waves weighted down.
Tensor Step::weighted_squares(const Tensor& stages) const {
  std::vector<Tensor> squares(modes_.size());
  for (int f = 0; f < std::ssize(modes_); ++f)
    squares[f] = (modes_[f].amplitudes(stages.select(2, f)) * mode_weights_[f]).square().mean({1, 2, 3});
  return at::stack(squares).mean(0);
}

}  // namespace equipde::pinn
