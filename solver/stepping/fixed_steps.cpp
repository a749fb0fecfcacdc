// Schemes without error control: equal steps, in long batches that the sweeper blocks in time.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/error.hpp"
#include "kernels/random.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/stepping/integrator.hpp"
#include "solver/stepping/spectrum.hpp"

namespace equipde {
namespace {

/// A batch ends with a look at the fields. It lasts about this many cell updates, within the two limits.
constexpr double cell_updates_per_batch = 4e8;
constexpr double shortest_batch = 255;
constexpr double longest_batch = 4095;
/// When the step follows the solution's spectrum, that is measured again this often.
constexpr double nonlinear_batch = 31;
/// Whole-plane operations leave no levels to block in time, so the fields may as well be looked at often.
constexpr double unblocked_batch = 7;

/// Nothing damps the errors of the shortest waves, and noise keeps exciting them, so they have to be
/// resolved. At this share of the stability limit, the Heun scheme's variance is 8% low in the very shortest.
constexpr double resolving_margin = 0.25;

/// Stability says nothing about how fast reactions or forcing act, so with them a step is no longer than
/// the next frame's time over this.
constexpr double fewest_steps = 500;

/// Rather than shorten its steps by more than this to keep waves from growing, forward Euler is refused.
constexpr double most_shortening = 100;

/// A field that grows by this factor, while the given step is beyond its limit, has diverged.
constexpr double unstable_growth = 4;

using Outputs = std::vector<std::optional<Expr>>;

/// u += dt · F. A second-order equation moves u with the new u_t, which makes it the leapfrog scheme.
std::vector<Outputs> euler_levels(const System& system) {
  Tree& tree = *system.tree;
  const Expr dt = tree.argument(1);
  Outputs stepped(system.size());
  std::map<NodeId, Expr> velocities;
  for (int f = system.size() - 1; f >= 0; --f) {
    const Expr rate = system.equations[f].rate.value;
    stepped[f] = tree.slot(f) + dt * (is_position(system, f) ? substituted(rate, velocities) : rate);
    velocities[tree.slot(f).id] = *stepped[f];
  }
  return {stepped};
}

/// An Euler-Maruyama step, and then the trapezoidal rule for the drift alone, which keeps the noise Itô's.
std::vector<Outputs> heun_levels(const System& system) {
  Tree& tree = *system.tree;
  const Expr dt = tree.argument(1);
  const int unknowns = system.size();
  Outputs predicted(2 * unknowns);
  Outputs corrected(unknowns);
  for (int f = 0; f < unknowns; ++f) {
    const Expr rate = system.equations[f].rate.value;
    const Expr drift = system.without_noise(rate);
    predicted[f] = tree.slot(f) + dt * rate;
    predicted[unknowns + f] = *predicted[f] - 0.5 * dt * drift;
    corrected[f] = tree.slot(unknowns + f) + 0.5 * dt * drift;
  }
  return {predicted, corrected};
}

class FixedSteps final : public Integrator {
 public:
  FixedSteps(Engine& engine, const Timing& timing)
      : engine_(engine),
        timing_(timing),
        is_euler_(timing.scheme == Scheme::euler),
        gauge_(engine, engine.op, is_euler_),
        stall_(timing.frames.back()) {
    const System& system = engine.system;
    for (const Outputs& outputs : is_euler_ ? euler_levels(system) : heun_levels(system))
      levels_.push_back(&engine.compile(outputs, {}, engine.op));
    std::vector<Expr> watched = gauge_.watched();
    for (int f = 0; f < system.size(); ++f) watched.push_back(system.tree->slot(f));
    look_ = &engine.compile(Outputs(watched.end() - system.size(), watched.end()), watched, engine.op);

    const Look first = is_nonlinear() ? look(engine.time) : Look{gauge_.read({}), engine.initial_extents};
    if (!timing.dt && most_shortening * stable_step(first.spectrum) < 2 / first.spectrum.radius &&
        is_euler_) {
      throw InputError(system.equations.front().rate.where,
                       R"(forward Euler makes this equation's waves grow; use scheme = "auto")");
    }
    check_step(engine, timing, stable_step(first.spectrum));
    spectrum_ = first.spectrum;
    note_stable(first);
    const double affordable = std::floor(cell_updates_per_batch / system.block.whole.cell_count());
    batch_ = is_nonlinear() && !timing.dt ? nonlinear_batch
                                          : std::clamp(affordable, shortest_batch, longest_batch);
    if (system.has_operations()) batch_ = unblocked_batch;
    can_go_back_ = is_nonlinear() || affordable >= shortest_batch;
  }

  void advance_towards(double target) override {
    const bool adapts = is_nonlinear() && !timing_.dt;
    if (target != plan_.target) {
      plan_.target = target;
      plan_.steps = 0;
      longest_ = timing_.dt ? timing_.dt->value : automatic_step();
    }
    if (plan_.steps == 0 || adapts)
      plan_ = {engine_.time, target, steps_to_cover(target - engine_.time, longest_)};
    const Slots before = can_go_back_ ? engine_.fields : Slots();
    const double count = batch_length();
    const double reached = plan_.time_after(plan_.taken + count);
    push_steps(count);
    const Look after = look(reached);

    const bool is_stable = plan_.dt() <= stable_step(after.spectrum) * (1 + 1e-6);
    const std::optional<int> lost = lost_unknown(after, is_stable || !is_nonlinear());
    if (adapts && (plan_.steps > most_steps || stall_.has_stalled(engine_)))
      diverge(engine_, lost.value_or(after.spectrum.stiffest_unknown()), engine_.time);
    if (lost || (adapts && !is_stable)) {
      if (adapts && !is_stable) {  // it outgrew the step on the way
        longest_ = plan_.dt() / 2;
      } else if (can_go_back_ && count > 1) {  // close in on the step at which it happened
        batch_ = std::floor(count / 2);
      } else {
        diverge(engine_, *lost, reached);
      }
      engine_.fields = before;
      engine_.statistics.rejected_steps += static_cast<std::int64_t>(count);
      return;
    }
    spectrum_ = after.spectrum;
    if (adapts) longest_ = automatic_step();
    plan_.taken += count;
    engine_.time = reached;
    engine_.statistics.steps += static_cast<std::int64_t>(count);
    if (is_stable) note_stable(after);
  }

  void archive(Archive& archive) override {
    archive("plan", plan_);
    archive("spectrum", spectrum_);
    archive("longest", longest_);
    archive("batch", batch_);
    archive("stable_sizes", stable_sizes_);
    archive("stall_watch", stall_);
  }

 private:
  /// Equal steps from `start` to `target`.
  struct Plan {
    double start = 0;
    double target = 0;
    double steps = 0;
    double taken = 0;

    void archive(Archive& archive) {
      archive("start", start);
      archive("target", target);
      archive("steps", steps);
      archive("taken", taken);
    }
    [[nodiscard]] double dt() const { return (target - start) / steps; }
    [[nodiscard]] double time_after(double step) const {
      return step == steps ? target : start + step * dt();
    }
  };

  struct Look {
    Spectrum spectrum;
    std::vector<Extent> fields;
  };

  [[nodiscard]] bool is_nonlinear() const { return !gauge_.watched().empty(); }

  /// Both schemes amplify waves. That has to be outweighed by damping, or stay below e^(1/2) over the run.
  [[nodiscard]] double stable_step(const Spectrum& spectrum) const {
    const double limit = 2 / spectrum.radius;
    if (spectrum.frequency == 0 || !(limit > 0)) return limit;
    // Heun's automatic steps stay far below this limit, so the time to the next frame can stand for the
    // run's.
    const double end = is_euler_ || timing_.dt || plan_.target == 0 ? timing_.frames.back() : plan_.target;
    const double square = spectrum.frequency * spectrum.frequency;
    return std::min(limit, is_euler_ ? std::max(spectrum.damping, 1 / end) / square
                                     : std::cbrt(std::max(spectrum.damping, 4 / end) / (square * square)));
  }

  [[nodiscard]] double automatic_step() const {
    const System& system = engine_.system;
    const bool must_resolve = system.has_noise() || system.equations.back().derivative_of;
    const double step = (must_resolve ? resolving_margin : stability_margin) * stable_step(spectrum_);
    const bool is_plain = !must_resolve && !is_nonlinear() && !system.depends_on_time();
    return is_plain ? step : std::min(step, plan_.target / fewest_steps);
  }

  /// A run that looks for a steady state needs to look often, and out of step with its frames.
  [[nodiscard]] double batch_length() const {
    const double length = std::min(batch_, plan_.steps - plan_.taken);
    if (!timing_.steady) return length;
    return std::min({length, std::ceil(plan_.steps / std::numbers::phi),
                     std::floor(engine_.statistics.steps / 32.0) + 1});
  }

  void push_steps(double count) {
    for (int k = 0; k < count; ++k) {
      engine_.random_key = scrambled(scrambled(engine_.seed) + engine_.statistics.steps + k);
      for (int level = 0; level < std::ssize(levels_); ++level)
        engine_.push(engine_.fields, *levels_[level],
                     {plan_.time_after(plan_.taken + k + level), plan_.dt()});
    }
    engine_.statistics.operator_applications += static_cast<std::int64_t>(count) * std::ssize(levels_);
  }

  Look look(double time) {
    engine_.push(engine_.fields, *look_, {time});
    const std::vector<Extent> extents = engine_.finish(engine_.fields);
    return {gauge_.read(extents), {extents.end() - engine_.system.size(), extents.end()}};
  }

  void note_stable(const Look& look) {
    stable_sizes_.resize(look.fields.size());
    for (int f = 0; f < engine_.system.size(); ++f) {
      Extent all = look.fields[f];
      all.include(engine_.imposed_values(f));
      stable_sizes_[f] = std::max(stable_sizes_[f], all.magnitude());
    }
  }

  /// The limit is a bound, so passing it is no proof of instability until a field grows too.
  [[nodiscard]] std::optional<int> lost_unknown(const Look& look, bool is_stable) const {
    for (int f = 0; f < engine_.system.size(); ++f) {
      const Extent& extent = look.fields[f];
      if (!extent.is_finite()) return f;
      if (!is_stable && stable_sizes_[f] > 0 && extent.magnitude() > unstable_growth * stable_sizes_[f])
        return f;
    }
    return std::nullopt;
  }

  Engine& engine_;
  Timing timing_;
  bool is_euler_;
  SpectrumGauge gauge_;
  StallWatch stall_;
  std::vector<CompiledLevel*> levels_;  ///< Of one step.
  CompiledLevel* look_;
  Spectrum spectrum_;
  double longest_ = 0;
  double batch_;
  bool can_go_back_;  ///< Whether the state before a batch is kept, which large linear runs cannot afford.
  std::vector<double> stable_sizes_;  ///< Each unknown's largest while the step was within its limit.
  Plan plan_;
};

}  // namespace

std::unique_ptr<Integrator> make_fixed_steps(Engine& engine, const Timing& timing) {
  return std::make_unique<FixedSteps>(engine, timing);
}

}  // namespace equipde
