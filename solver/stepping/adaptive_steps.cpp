// The step controller of the `auto` scheme: chooses each step's length and its operator.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "solver/stepping/forcing.hpp"
#include "solver/stepping/integrator.hpp"
#include "solver/stepping/range_guard.hpp"
#include "solver/stepping/stepper.hpp"

namespace equipde {
namespace {

/// Forcing that moves in space is looked at in steps no longer than the next frame's time over this.
constexpr double fewest_forced_steps = 100;

/// A jump in time is crossed with a step or two at the shortest length; a blow-up needs ever more.
constexpr int most_shortest_steps = 100;

/// On the way to a steady state, a step's error is at most this share of the change that it makes.
constexpr double settling_tolerance = 0.02;

/// How many roundings of noise a field carries under steps of this length times the spectral radius. It grows
/// with the root of the number of stages; the factor is the largest that was measured, with some room.
double roundings_in(double length) { return 2 + 32 * std::min(length / 8, std::sqrt(std::sqrt(length))); }

class AdaptiveSteps final : public Integrator {
 public:
  AdaptiveSteps(Engine& engine, const Timing& timing)
      : engine_(engine),
        timing_(timing),
        wide_(engine, engine.op),
        guard_(engine),
        stall_(timing.frames.back()),
        seen_(engine.initial_extents),
        state_(wide_.start()) {
    check_step(engine, timing, stability_margin * wide_.stable_step(state_.spectrum));
    first_step_ = dt_ = std::min(0.1 / state_.spectrum.radius, 1e-3 * timing.frames.front());
    if (timing.dt) dt_ = timing.dt->value;
  }

  void advance_towards(double target) override {
    if (stall_.has_stalled(engine_)) {
      // Short steps on the flank of a pulse will grow again.
      if (forcing_.is_straight({engine_.time, std::min(target, engine_.time + 1e6 * dt_)}, 0.1, target))
        diverge(engine_, state_.spectrum.stiffest_unknown(), engine_.time);
      stall_ = StallWatch(timing_.frames.back());
    }
    if (!timing_.dt && passes_jump(target)) return;
    const double end = end_of_step(target);
    const double dt = end - engine_.time;
    const bool is_shortest = dt <= shortest_step();
    const bool must_accept = timing_.dt || is_shortest;

    Trial trial = attempt(end, monotone_steps_ahead_ > 0);
    if (trial.overshoot > 1 && trial.is_usable(must_accept)) {
      if (const std::optional<double> retry = keep_in_range(trial, end, must_accept)) return reject(*retry);
    }
    if (timing_.dt ? has_run_away(trial, dt) : !(trial.error <= 1)) {
      if (!is_shortest) return reject(dt * (timing_.dt ? 0.5 : std::max(0.1, 0.9 * growth_for(trial.error))));
      if (!std::isfinite(trial.error)) diverge(engine_, trial.worst_unknown, end);
    }
    shortest_steps_ = is_shortest ? shortest_steps_ + 1 : 0;
    if (shortest_steps_ > most_shortest_steps) diverge(engine_, trial.worst_unknown, end);
    accept(std::move(trial), end);
  }

  void archive(Archive& archive) override {
    archive("state", state_);
    archive("seen", seen_);
    archive("range_guard", guard_);
    archive("stall_watch", stall_);
    archive("is_state_monotone", is_state_monotone_);
    archive("monotone_steps_ahead", monotone_steps_ahead_);
    archive("wide_error_ratio", wide_error_ratio_);
    archive("first_step", first_step_);
    archive("dt", dt_);
    archive("last_length", last_length_);
    archive("was_rejected", was_rejected_);
    archive("shortest_steps", shortest_steps_);
    if (is_state_monotone_ || monotone_steps_ahead_ > 0) has_monotone_stepper();
  }

  [[nodiscard]] double roundings() const override { return roundings_in(last_length_); }

 private:
  struct Trial {
    RatedState state;
    bool is_monotone = false;
    std::vector<Extent> ranges;  ///< All the values that each unknown has had, with those of this step.
    std::vector<FieldScale> scales;
    double error = 0;  ///< The worst unknown's over what it is allowed; infinite if anything is not finite.
    int worst_unknown = 0;
    double overshoot = 0;

    [[nodiscard]] bool is_usable(bool must_accept) const {
      return must_accept ? std::isfinite(error) : error <= 1;
    }
  };

  /// A step that moves the time by a few dozen roundings. It is taken whatever its error.
  [[nodiscard]] double shortest_step() const { return 1e-14 * std::max(engine_.time, first_step_); }

  /// Around a switch in the forcing. No stage's time is rounded across it.
  [[nodiscard]] double margin() const { return 10 * shortest_step(); }

  /// Moves the time past a jump in the forcing that lies just ahead, so that the next step sees only its far
  /// side.
  bool passes_jump(double frame) {
    const double beyond = std::min(frame, engine_.time + 3 * margin());
    const auto found = forcing_.first_switch({engine_.time, beyond});
    if (!found || !found->jumps) return false;
    engine_.time = beyond;
    state_ = {};
    state_ = (is_state_monotone_ ? *narrow_ : wide_).start();
    return true;
  }

  /// Without a given step, it also resolves the forcing and lands on its switches.
  [[nodiscard]] double end_of_step(double frame) {
    const double now = engine_.time;
    const auto towards = [&](double target, double longest) {
      const double steps = steps_to_cover(target - now, std::max(longest, shortest_step() / 2));
      return steps == 1 ? target : now + (target - now) / steps;
    };
    const double forced = is_forced_ ? frame / fewest_forced_steps : INFINITY;
    const double longest = std::min({dt_, timing_.dt ? timing_.dt->value : forced,
                                     stability_margin * wide_.stable_step(state_.spectrum)});
    double end = towards(frame, longest);
    if (timing_.dt || end <= now + 3 * margin()) return end;

    double target = frame;
    if (const auto found = forcing_.first_switch({now + 3 * margin(), end})) {
      const double before = found->time - (found->jumps ? 1e-13 * found->time : 0);
      if (found->jumps || before < frame * (1 - 1e-12)) end = target = before;
    }
    // A chord's distance falls with the square of the step. This share allows steps about twice as long as
    // error control would, if the solution were the forcing itself.
    const double share = 4 * std::pow(timing_.tolerance, 2.0 / Stepper::error_order(state_.spectrum));
    while (end - now > 1e4 * margin() && !forcing_.is_straight({now, end}, share, frame))
      end = towards(target, (end - now) / 2);
    return end;
  }

  bool has_monotone_stepper() {
    if (!std::exchange(knows_substitute_, true)) {
      if (const auto substitute = monotone_substitute(engine_.op)) narrow_.emplace(engine_, *substitute);
    }
    return narrow_.has_value();
  }

  /// Replaces a wide step that left the range by a monotone one. Returns the length to try next if neither
  /// will do.
  std::optional<double> keep_in_range(Trial& trial, double end, bool must_accept) {
    const double dt = end - engine_.time;
    const double length = dt * state_.spectrum.radius;
    bool has_room = true;
    if (!trial.is_monotone) {
      if (guard_.release_reacting(trial.state.extents, trial.scales, length)) return dt_;
      const double wide_overshoot = trial.overshoot;
      if (has_monotone_stepper()) redo_monotone(trial, end);
      if (!trial.is_usable(must_accept)) return std::nullopt;
      // If both operators overshoot alike, ringing is not the cause.
      has_room = guard_.overshoot(trial.state.extents, trial.scales, false) < 0.99 * wide_overshoot;
    }
    // A short step makes no new extremes, so a source did. A longer one may overshoot by its time error.
    const bool is_conclusive = length <= 1 || must_accept;
    if (guard_.drop_broken(trial.state.extents, trial.scales, has_room,
                           is_conclusive ? std::span<const double>() : trial.state.errors)) {
      monotone_steps_ahead_ = 0;
      return dt_;
    }
    if (must_accept || guard_.overshoot(trial.state.extents, trial.scales, true) <= 1) return std::nullopt;
    return dt / 2;
  }

  /// The worse the wide step rang, the more steps pass before one is tried again.
  void redo_monotone(Trial& trial, double end) {
    monotone_steps_ahead_ = static_cast<int>(std::min(4 + 2 * std::log2(trial.overshoot), 20.0));
    const double wide_error = std::exchange(trial, {}).error;
    trial = attempt(end, true);
    wide_error_ratio_ = trial.error > 0 ? std::clamp(wide_error / trial.error, 1.0, 10.0) : 1;
  }

  Trial attempt(double end, bool is_monotone) {
    Stepper& stepper = is_monotone ? *narrow_ : wide_;
    if (std::exchange(is_state_monotone_, is_monotone) != is_monotone) {
      state_ = {};
      state_ = stepper.start();
    }
    Trial trial{.state = stepper.take(state_, end), .is_monotone = is_monotone, .ranges = seen_};
    const double dt = end - engine_.time;
    for (int f = 0; f < engine_.system.size(); ++f) {
      trial.ranges[f].include(engine_.imposed_values(f));
      trial.ranges[f].include(trial.state.extents[f]);
    }
    for (int f = 0; f < engine_.system.size(); ++f) {
      trial.scales.push_back(
          {trial.ranges[f].width(), roundings_in(dt * state_.spectrum.radius) * rounding(trial.ranges[f])});
      if (const double error = relative_error(f, trial, dt); error > trial.error) {
        trial.error = error;
        trial.worst_unknown = f;
      }
    }
    if (std::isfinite(trial.error) && !std::isfinite(trial.state.spectrum.radius)) {
      trial.error = INFINITY;
      trial.worst_unknown = trial.state.spectrum.stiffest_unknown();
    }
    trial.overshoot = guard_.overshoot(trial.state.extents, trial.scales, is_monotone);
    return trial;
  }

  /// The spacing of the numbers around a field's largest value.
  [[nodiscard]] double rounding(const Extent& range) const {
    const Precision precision = engine_.setup.precision;
    const double least =
        precision == Precision::f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    return epsilon_of(precision) * range.magnitude() + least / epsilon_of(precision);
  }

  /// What rounding alone can put into an error estimate, through everything that the unknown's rate reads.
  [[nodiscard]] double estimate_round_off(int unknown, std::span<const Extent> ranges, double dt) const {
    double in_rate = 0;
    for (int f = 0; f < std::ssize(ranges); ++f) {
      if (ranges[f].is_finite())
        in_rate += state_.spectrum.couplings[unknown * ranges.size() + f] * rounding(ranges[f]);
    }
    return 2 * rounding(ranges[unknown]) +
           dt * in_rate * (1 + roundings_in(dt * state_.spectrum.radius) / 10);
  }

  [[nodiscard]] double relative_error(int unknown, const Trial& trial, double dt) const {
    const double error = trial.state.errors[unknown];
    if (!trial.ranges[unknown].is_finite() || !std::isfinite(error)) return INFINITY;
    // A field that starts uniform has no range to measure its first steps against.
    if (seen_[unknown].width() == 0 && dt <= 1e-2 * first_step_) return 0;
    const auto [range, round_off] = trial.scales[unknown];
    double allowed = timing_.tolerance * range;
    if (timing_.steady) {
      const double speed =
          std::max({state_.speeds[unknown], trial.state.speeds[unknown], *timing_.steady * range});
      allowed = std::min(allowed, settling_tolerance * speed * dt);
    }
    const std::vector<double>& quiet = trial.state.quiet_errors;
    // Round-off does not fall with the step, so it must neither fail a step nor keep the next from growing.
    const auto relative = [&](double estimate, double noise) {
      return std::max(estimate - 0.75 * noise, 0.0) / (allowed + 0.5 * noise);
    };
    return std::max(relative(error, estimate_round_off(unknown, trial.ranges, dt)),
                    quiet.empty() ? 0 : relative(quiet[unknown], round_off));
  }

  /// A fixed step is taken whatever its error, unless the equation outgrew it on the way.
  [[nodiscard]] bool has_run_away(const Trial& trial, double dt) const {
    if (!std::isfinite(trial.error)) return true;
    const double radius = trial.state.spectrum.radius;
    const int f = trial.state.spectrum.stiffest_unknown();
    return dt * radius > 1 && radius > 1.5 * state_.spectrum.radius &&
           trial.ranges[f].magnitude() > 1.2 * seen_[f].magnitude();
  }

  /// The factor on a step's length that would bring its error to a little below what is allowed.
  [[nodiscard]] double growth_for(double error) const {
    return 0.9 * std::pow(error, -1.0 / Stepper::error_order(state_.spectrum));
  }

  void reject(double next_dt) {
    ++engine_.statistics.rejected_steps;
    dt_ = next_dt;
    was_rejected_ = true;
  }

  void accept(Trial trial, double end) {
    const double dt = end - engine_.time;
    const double most = std::exchange(was_rejected_, false) ? 1.0 : 10.0;
    const bool is_last_monotone = trial.is_monotone && --monotone_steps_ahead_ == 0;
    const double next_error = trial.error * (is_last_monotone ? wide_error_ratio_ : 1);
    const double growth = timing_.dt ? most : std::clamp(growth_for(next_error), 0.1, most);
    // A step that was cut short to land on a frame says little about a longer one.
    dt_ = growth >= 1 && !is_last_monotone ? std::max(dt_, dt * growth) : dt * growth;

    last_length_ = dt * state_.spectrum.radius;
    guard_.note_step(last_length_);
    seen_ = std::move(trial.ranges);
    state_ = std::move(trial.state);
    engine_.fields.assign(state_.slots.begin(), state_.slots.begin() + engine_.system.size());
    engine_.time = end;
    ++engine_.statistics.steps;
    if (trial.is_monotone) ++engine_.statistics.monotone_steps;
  }

  Engine& engine_;
  Timing timing_;
  Forcing forcing_{engine_.system};
  Stepper wide_;
  std::optional<Stepper> narrow_;
  bool knows_substitute_ = false;
  RangeGuard guard_;
  StallWatch stall_;
  std::vector<Extent> seen_;
  RatedState state_;
  bool is_state_monotone_ = false;  ///< Whether its rates are the 3x3 operator's.
  int monotone_steps_ahead_ = 0;    ///< Before the wide operator is tried again.
  double wide_error_ratio_ = 1;     ///< A wide step's error over that of the 3x3 step that replaced it.
  double first_step_;
  bool is_forced_ = engine_.system.depends_on_time();
  double dt_;
  double last_length_ = 0;
  bool was_rejected_ = false;
  int shortest_steps_ = 0;
};

}  // namespace

std::unique_ptr<Integrator> make_adaptive_steps(Engine& engine, const Timing& timing) {
  return std::make_unique<AdaptiveSteps>(engine, timing);
}

}  // namespace equipde
