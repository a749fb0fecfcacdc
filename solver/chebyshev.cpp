// The `auto` scheme: chooses each Chebyshev step's length, its number of stages, and its operator.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "solver/chebyshev_stages.hpp"
#include "solver/chebyshev_step.hpp"
#include "solver/integrator.hpp"
#include "solver/range_guard.hpp"

namespace equipde {
namespace {

/// How far past the data's range a step may go, as a share of the range. The 3x3 operator gets more room, so
/// that it can go on from wherever the wide one stopped.
constexpr double wide_slack = 5e-7;
constexpr double monotone_slack = 9e-7;

struct PrecisionLimits {
  double epsilon;
  double least_normal;
  int most_stages;  ///< Round-off within a step grows with the square of its stages.
};

template <class T>
constexpr PrecisionLimits limits_of(int most_stages) {
  return {std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::min(), most_stages};
}

/// Forcing that changes in time is looked at in at least this many steps per run.
constexpr double fewest_forced_steps = 100;

/// A jump in time is crossed with a step or two at the shortest length; a blow-up needs ever more.
constexpr int most_shortest_steps = 100;

class Chebyshev final : public Integrator {
 public:
  Chebyshev(Engine& engine, const Timing& timing)
      : engine_(engine),
        timing_(timing),
        limits_(engine.setup.precision == Precision::f32 ? limits_of<float>(32) : limits_of<double>(1000)),
        wide_(engine, engine.op),
        guard_(engine),
        seen_(engine.initial_extents),
        state_(wide_.start()) {
    check_step(engine, timing, stability_margin * chebyshev_limit(limits_.most_stages) / state_.stiffness);
    if (engine.system.depends_on_time()) longest_step_ = timing.frames.back() / fewest_forced_steps;
    first_step_ = dt_ = std::min(0.1 / state_.stiffness, 1e-4 * timing.frames.back());
  }

  void advance_towards(double target) override {
    const double end = end_of_step(target);
    const double dt = end - engine_.time;
    const bool must_accept = timing_.dt || dt_ <= shortest_step();

    RatedState next = take(wide_, state_, end);
    Error error = error_of(next, dt);
    bool is_monotone = false;
    if ((error.ratio <= 1 || must_accept) && std::isfinite(error.ratio) &&
        !guard_.admits(next.extents, slack(next, dt, wide_slack))) {
      if (ChebyshevStep* narrow = monotone_step()) {
        next = {};
        next = take(*narrow, narrow->start(), end);
        error = error_of(next, dt);
        is_monotone = true;
      }
      const std::vector<double> room = slack(next, dt, monotone_slack);
      if (!guard_.admits(next.extents, room)) {
        // A step this short makes no new extremes, so a source did. Longer ones may overshoot by their time
        // error.
        const bool is_conclusive = dt * state_.stiffness <= 1 || must_accept;
        if (is_conclusive && guard_.drop_broken(next.extents, room)) return reject(dt_);
        if (!must_accept) return reject(dt / 2);
      }
    }
    if (!(error.ratio <= 1)) {
      if (!must_accept) return reject(dt * std::max(0.1, 0.8 / std::cbrt(error.ratio)));
      if (!std::isfinite(error.ratio) || (!timing_.dt && ++shortest_steps_ > most_shortest_steps))
        engine_.diverge(error.unknown, end);
    } else {
      shortest_steps_ = 0;
    }
    accept(std::move(next), end, error.ratio, is_monotone);
  }

 private:
  /// The worst unknown's estimated error over what it is allowed; infinite if anything is not finite.
  struct Error {
    double ratio = 0;
    int unknown = 0;
  };

  /// A step that moves the time by a few dozen roundings. It is taken whatever its error.
  [[nodiscard]] double shortest_step() const { return 1e-14 * std::max(engine_.time, first_step_); }

  [[nodiscard]] double end_of_step(double target) const {
    const double remaining = target - engine_.time;
    double longest = timing_.dt ? timing_.dt->value : std::min(dt_, longest_step_);
    longest = std::min(longest, stability_margin * chebyshev_limit(limits_.most_stages) / state_.stiffness);
    const double steps = steps_to_cover(remaining, std::max(longest, shortest_step()));
    return steps == 1 ? target : engine_.time + remaining / steps;
  }

  RatedState take(ChebyshevStep& step, const RatedState& from, double end) const {
    const double extent = std::min((end - engine_.time) * from.stiffness / stability_margin,
                                   chebyshev_limit(limits_.most_stages));
    return step.take(from, end, chebyshev_stages_for(extent));
  }

  ChebyshevStep* monotone_step() {
    if (!knows_substitute_) {
      if (const auto substitute = monotone_substitute(engine_.op)) narrow_.emplace(engine_, *substitute);
      knows_substitute_ = true;
    }
    return narrow_ ? &*narrow_ : nullptr;
  }

  /// All the values that an unknown has had, inside or on its walls, with those of the step in question.
  [[nodiscard]] Extent range(int unknown, const RatedState& next) const {
    Extent all = seen_[unknown];
    all.include(engine_.walls.values_so_far(unknown));
    all.include(next.extents[unknown]);
    return all;
  }

  /// What rounding alone can do to a cell in one step.
  [[nodiscard]] double round_off(const Extent& range, double dt) const {
    return (limits_.epsilon * range.magnitude() + limits_.least_normal / limits_.epsilon) *
           (2 + dt * state_.stiffness / 4);
  }

  [[nodiscard]] Error error_of(const RatedState& next, double dt) const {
    Error worst;
    for (int f = 0; f < engine_.system.size(); ++f) {
      const Extent all = range(f, next);
      const double allowed = timing_.tolerance * all.width() + round_off(all, dt);
      const bool is_finite = all.is_finite() && std::isfinite(next.errors[f]);
      // A field that starts uniform has no range to measure its first steps against.
      const bool is_starting = seen_[f].width() == 0 && dt <= 1e-2 * first_step_;
      const double ratio = !is_finite ? INFINITY : (is_starting ? 0 : next.errors[f] / allowed);
      if (ratio > worst.ratio) worst = {ratio, f};
    }
    if (!std::isfinite(next.stiffness)) worst.ratio = INFINITY;
    return worst;
  }

  [[nodiscard]] std::vector<double> slack(const RatedState& next, double dt, double share) const {
    std::vector<double> room;
    for (int f = 0; f < engine_.system.size(); ++f) {
      const Extent all = range(f, next);
      room.push_back(std::max(share * all.width(), share / wide_slack * round_off(all, dt)));
    }
    return room;
  }

  void reject(double next_dt) {
    ++engine_.statistics.rejected_steps;
    dt_ = next_dt;
    was_rejected_ = true;
  }

  void accept(RatedState next, double end, double error, bool is_monotone) {
    const double dt = end - engine_.time;
    const double growth =
        std::clamp(0.9 / std::cbrt(error), 0.1, std::exchange(was_rejected_, false) ? 1.0 : 10.0);
    // A step that was cut short to land on a frame says little about a longer one.
    dt_ = growth >= 1 ? std::max(dt_, dt * growth) : dt * growth;

    for (int f = 0; f < engine_.system.size(); ++f) seen_[f] = range(f, next);
    engine_.fields.assign(next.slots.begin(), next.slots.begin() + engine_.system.size());
    engine_.time = end;
    ++engine_.statistics.steps;
    state_ = std::move(next);
    if (is_monotone) {
      ++engine_.statistics.monotone_steps;
      state_ = wide_.start();
    }
  }

  Engine& engine_;
  Timing timing_;
  PrecisionLimits limits_;
  ChebyshevStep wide_;
  std::optional<ChebyshevStep> narrow_;
  bool knows_substitute_ = false;
  RangeGuard guard_;
  std::vector<Extent> seen_;
  RatedState state_;
  double first_step_;
  double longest_step_ = INFINITY;
  double dt_;
  bool was_rejected_ = false;
  int shortest_steps_ = 0;
};

}  // namespace

std::unique_ptr<Integrator> make_chebyshev(Engine& engine, const Timing& timing) {
  return std::make_unique<Chebyshev>(engine, timing);
}

}  // namespace equipde
