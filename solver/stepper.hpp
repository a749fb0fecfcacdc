// Single steps with an error estimate, with one operator, as levels of the blocked sweep.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solver/engine.hpp"
#include "solver/spectrum.hpp"

namespace equipde {

/// The fields at some time, with what a step from there needs.
struct RatedState {
  Slots slots;  ///< The unknowns, then their rates.
  Spectrum spectrum;
  std::vector<Extent> extents;
  std::vector<double> speeds;  ///< The size of each unknown's rate.
  std::vector<double> errors;  ///< The largest estimated error of the step that led here, per unknown.
};

/// The stages of one Runge-Kutta method.
class Stages {
 public:
  virtual ~Stages() = default;

  /// Queues the levels that take the slots of a `RatedState` at the engine's time to the unknowns at `end`.
  /// Returns how many of them evaluate the rates.
  virtual int push(Slots& slots, double end, double radius) = 0;

  /// Each unknown's error, in the slots that `push` leaves. Argument 1 is the step's length.
  std::vector<Expr> errors;
};

/// Second order, with as many stages as the radius needs. Stable near the negative real axis only.
[[nodiscard]] std::unique_ptr<Stages> make_chebyshev_stages(Engine& engine, const Operator& op);

/// Fourth order in six stages, stable on the imaginary axis, and all but free of damping there.
[[nodiscard]] std::unique_ptr<Stages> make_wave_stages(Engine& engine, const Operator& op);

/// Takes each step by the method that suits the spectrum at its start.
class Stepper {
 public:
  Stepper(Engine& engine, Operator op);

  /// The engine's present fields, with their rates.
  [[nodiscard]] RatedState start();

  /// From `from`, at the engine's time, to `end`.
  [[nodiscard]] RatedState take(const RatedState& from, double end);

  [[nodiscard]] double stable_step(const Spectrum& spectrum) const;

  /// The power of a step's length with which its estimated error grows.
  [[nodiscard]] static int error_order(const Spectrum& spectrum);

 private:
  struct Method {
    std::unique_ptr<Stages> stages;
    LoweredProgram* close = nullptr;
  };

  LoweredProgram& compile_rating(std::span<const Expr> errors);
  RatedState finish(Slots slots);

  Engine& engine_;
  Operator op_;
  SpectrumGauge gauge_;
  LoweredProgram* start_;
  Method chebyshev_;  ///< Both are compiled on first use.
  Method wave_;
};

}  // namespace equipde
