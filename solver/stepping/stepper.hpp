// Single steps with an error estimate, with one operator, as levels of the blocked sweep.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solver/engine/engine.hpp"
#include "solver/stepping/spectrum.hpp"

namespace equipde {

/// The fields at some time, with what a step from there needs.
struct RatedState {
  Slots slots;  ///< The unknowns, then their rates.
  Spectrum spectrum;
  std::vector<Extent> extents;
  std::vector<double> speeds;  ///< The size of each unknown's rate.
  std::vector<double> errors;  ///< The largest estimated error of the step that led here, per unknown.
  std::vector<double>
      quiet_errors;  ///< A second estimate, free of the rates' round-off, if the method has one.

  /// Those that the next step reads.
  void archive(Archive& archive) {
    archive("slots", slots);
    archive("spectrum", spectrum);
    archive("speeds", speeds);
  }
};

/// The stages of one Runge-Kutta method.
class Stages {
 public:
  virtual ~Stages() = default;

  /// Queues the `count` levels that take the slots of a `RatedState` at the engine's time to the unknowns
  /// `dt` later.
  virtual void push(Slots& slots, double dt, int count) = 0;

  /// Each unknown's error, in the slots that `push` leaves. Argument 1 is the step's length.
  std::vector<Expr> errors;
  std::vector<Expr> quiet_errors;
};

/// The error of a Chebyshev step, which is 4/5 of its defect in the trapezoidal rule.
[[nodiscard]] inline Expr trapezoidal_error(Expr change, Expr first_rate, Expr last_rate) {
  const Expr weight = 0.4 * change.tree->argument(1);
  return weight * first_rate + weight * last_rate - 0.8 * change;
}

/// Second order, with as many stages as the radius needs. Stable near the negative real axis only.
[[nodiscard]] std::unique_ptr<Stages> make_chebyshev_stages(Engine& engine, const StencilOperator& op);

/// The same method with less round-off, for more memory and work per stage.
[[nodiscard]] std::unique_ptr<Stages> make_long_chebyshev_stages(Engine& engine, const StencilOperator& op);

/// Fourth order in six stages, stable on the imaginary axis, and all but free of damping there.
[[nodiscard]] std::unique_ptr<Stages> make_wave_stages(Engine& engine, const StencilOperator& op);

/// Takes each step by the method that suits the spectrum at its start.
class Stepper {
 public:
  Stepper(Engine& engine, StencilOperator op);

  /// The engine's present fields, with their rates.
  [[nodiscard]] RatedState start();

  /// From `from`, at the engine's time, to `end`.
  [[nodiscard]] RatedState take(const RatedState& from, double end);

  [[nodiscard]] double stable_step(const Spectrum& spectrum) const;

  /// The power of a step's length with which its estimated error grows.
  [[nodiscard]] static int error_order(const Spectrum& spectrum);

 private:
  /// Compiled on first use.
  struct Method {
    std::unique_ptr<Stages> (*make)(Engine&, const StencilOperator&);
    std::unique_ptr<Stages> stages;
    CompiledLevel* close = nullptr;
  };

  CompiledLevel& compile_rating(std::span<const Expr> errors);
  RatedState finish(Slots slots);

  Engine& engine_;
  StencilOperator op_;
  SpectrumGauge gauge_;
  CompiledLevel* start_;
  Method chebyshev_{make_chebyshev_stages};
  Method long_chebyshev_{make_long_chebyshev_stages};
  Method wave_{make_wave_stages};
};

}  // namespace equipde
