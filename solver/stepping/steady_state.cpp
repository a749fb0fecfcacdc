// Ends a run once its fields have stopped changing, whatever the scheme.
#include <algorithm>
#include <utility>

#include "solver/stepping/forcing.hpp"
#include "solver/stepping/integrator.hpp"

namespace equipde {
namespace {

/// The rate is the change over at least this share of the time so far. The right-hand side itself will not
/// do, since it magnifies round-off by the spectral radius.
constexpr double window_share = 1.0 / 32;

/// A motion that is only just starting may cross the threshold both ways, but not this multiple of it.
constexpr double clear_motion = 8;

/// As a share of its range so far and to come.
constexpr double negligible_forcing = 1e-3;

class SteadyState final : public Integrator {
 public:
  SteadyState(Engine& engine, const Timing& timing, std::unique_ptr<Integrator> scheme)
      : engine_(engine),
        least_rate_(*timing.steady),
        end_(timing.frames.back()),
        scheme_(std::move(scheme)),
        earlier_(engine.fields),
        earlier_time_(engine.time),
        seen_(engine.initial_extents) {
    Tree& tree = *engine.system.tree;
    const int unknowns = engine.system.size();
    std::vector<Expr> watched = unknowns_of(engine.system);
    const std::vector<std::optional<Expr>> unchanged(watched.begin(), watched.end());
    for (int f = 0; f < unknowns; ++f) watched.push_back(tree.slot(f) - tree.slot(unknowns + f));
    compare_ = &engine.compile(unchanged, watched, engine.op);
  }

  /// A window at rest is confirmed by the very next steps, in case it spanned whole periods of a motion.
  void advance_towards(double target) override {
    scheme_->advance_towards(target);
    const double window = engine_.time - earlier_time_;
    if (window == 0 || (!was_at_rest_ && window < window_share * engine_.time)) return;
    const bool is_at_rest = rested_for(window) && !has_events_ahead();
    engine_.is_steady = is_at_rest && was_at_rest_;
    was_at_rest_ = is_at_rest;
    earlier_ = engine_.fields;
    earlier_time_ = engine_.time;
  }

  void archive(Archive& archive) override {
    archive("scheme", *scheme_);
    archive("earlier", earlier_);
    archive("earlier_time", earlier_time_);
    archive("seen", seen_);
    archive("has_moved", has_moved_);
    archive("was_at_rest", was_at_rest_);
  }

 private:
  /// From the window's start on.
  bool has_events_ahead() {
    const Interval ahead{earlier_time_, end_};
    return forcing_.first_switch(ahead) || !forcing_.is_straight(ahead, negligible_forcing, end_);
  }

  bool rested_for(double window) {
    Slots slots = engine_.fields;
    slots.insert(slots.end(), earlier_.begin(), earlier_.end());
    engine_.push(slots, *compare_, {engine_.time});
    const std::vector<Extent> extents = engine_.finish(slots);

    const double noise = 2 * scheme_->roundings() * epsilon_of(engine_.setup.precision);
    bool is_at_rest = true;
    for (int f = 0; f < engine_.system.size(); ++f) {
      seen_[f].include(extents[f]);
      seen_[f].include(engine_.imposed_values(f));
      const double change = extents[engine_.system.size() + f].magnitude();
      const double rest = least_rate_ * window * seen_[f].width() + noise * seen_[f].magnitude();
      is_at_rest = is_at_rest && change <= rest;
      has_moved_ = has_moved_ || change > clear_motion * rest;
    }
    // Fields that never moved may be waiting for their forcing, or for a window in which their rate shows.
    return is_at_rest &&
           (has_moved_ || (!engine_.system.depends_on_time() && least_rate_ * engine_.time >= noise));
  }

  Engine& engine_;
  double least_rate_;
  double end_;
  Forcing forcing_{engine_.system};
  std::unique_ptr<Integrator> scheme_;
  CompiledLevel* compare_;
  Slots earlier_;
  double earlier_time_;
  std::vector<Extent> seen_;
  bool has_moved_ = false;
  bool was_at_rest_ = false;
};

}  // namespace

std::unique_ptr<Integrator> stopping_at_steady_state(Engine& engine, const Timing& timing,
                                                     std::unique_ptr<Integrator> scheme) {
  return std::make_unique<SteadyState>(engine, timing, std::move(scheme));
}

}  // namespace equipde
