// The time schemes, and the rules for step sizes that they share.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "solver/cases/case.hpp"
#include "solver/devices/network.hpp"
#include "solver/engine/engine.hpp"

namespace equipde {

class Integrator {
 public:
  virtual ~Integrator() = default;

  /// Takes one step or several, never past `target`, which it reaches exactly. Steps do not depend on later
  /// frames, so that a run can be extended. Throws Diverged.
  virtual void advance_towards(double target) = 0;

  virtual void archive(Archive& archive) = 0;

  /// How many roundings of noise the fields may carry.
  [[nodiscard]] virtual double roundings() const { return 2; }
};

/// The explicit scheme that the case asks for, or that suits its equations. Throws InputError if it would be
/// unstable.
[[nodiscard]] std::unique_ptr<Integrator> make_explicit_steps(Engine& engine, const Timing& timing);

/// Forward Euler, or the stochastic Heun scheme where `auto` meets noise.
[[nodiscard]] std::unique_ptr<Integrator> make_fixed_steps(Engine& engine, const Timing& timing);

/// Runge-Kutta steps under error control, which keep diffusion within the range of its data.
[[nodiscard]] std::unique_ptr<Integrator> make_adaptive_steps(Engine& engine, const Timing& timing);

/// Steps of `timing.dt` that a PINN takes whole. Throws InputError if they do not land on the frames.
[[nodiscard]] std::unique_ptr<Integrator> make_network_steps(Engine& engine, const Timing& timing,
                                                             std::unique_ptr<StepNetwork> network);

/// Sets `Engine::is_steady` once no field changes by more than `timing.steady` of its range per unit of time.
[[nodiscard]] std::unique_ptr<Integrator> stopping_at_steady_state(Engine& engine, const Timing& timing,
                                                                   std::unique_ptr<Integrator> scheme);

/// The share of the stability limit that automatic steps use.
inline constexpr double stability_margin = 0.9;

/// A run that needs more is refused.
inline constexpr double most_steps = 1e12;

[[nodiscard]] inline double epsilon_of(Precision precision) {
  return precision == Precision::f32 ? std::numeric_limits<float>::epsilon()
                                     : std::numeric_limits<double>::epsilon();
}

/// The slots that hold the unknowns.
[[nodiscard]] std::vector<Expr> unknowns_of(const System& system);

/// The fewest equal steps, none longer than `longest` beyond round-off, that cover `interval`.
[[nodiscard]] double steps_to_cover(double interval, double longest);

/// Refuses a fixed step above `stable_step`, and a run of more than `most_steps`.
void check_step(const Engine& engine, const Timing& timing, double stable_step);

/// Throws Diverged, naming the case's own field where `unknown` is one of its time derivatives.
[[noreturn]] void diverge(const Engine& engine, int unknown, double time);

/// Notices steps that have collapsed for good, as they do where a solution has ceased to exist.
class StallWatch {
 public:
  explicit StallWatch(double end) : end_(end) {}

  /// To be asked after every attempt at a step or a batch.
  [[nodiscard]] bool has_stalled(const Engine& engine);

  void archive(Archive& archive) {
    archive("longest_stride", longest_stride_);
    archive("last_time", last_time_);
    archive("last_steps", last_steps_);
    archive("slow_since_time", slow_since_time_);
    archive("slow_since_steps", slow_since_steps_);
  }

 private:
  double end_;
  double longest_stride_ = 0;  ///< Per step.
  double last_time_ = 0;
  std::int64_t last_steps_ = 0;
  double slow_since_time_ = 0;
  std::int64_t slow_since_steps_ = 0;
};

}  // namespace equipde
