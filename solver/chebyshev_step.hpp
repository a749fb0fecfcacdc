// One Runge-Kutta-Chebyshev step with one operator, as levels of the blocked sweep.
#pragma once

#include <optional>
#include <vector>

#include "solver/engine.hpp"

namespace equipde {

/// The fields at some time, with what a step from there needs.
struct RatedState {
  Slots slots;  ///< The unknowns, then their rates.
  double stiffness = 0;
  std::vector<Extent> extents;
  std::vector<double> errors;  ///< The largest estimated error of the step that led here, per unknown.
};

class ChebyshevStep {
 public:
  ChebyshevStep(Engine& engine, const Operator& op);

  /// The engine's present fields, with their rates.
  [[nodiscard]] RatedState start();

  /// From `from`, at the engine's time, to `end`.
  [[nodiscard]] RatedState take(const RatedState& from, double end, int stages);

 private:
  RatedState finish(Slots slots);

  Engine& engine_;
  std::optional<double> constant_stiffness_;
  LoweredProgram* start_;
  LoweredProgram* first_stage_;
  LoweredProgram* next_stage_;
  LoweredProgram* close_;
};

}  // namespace equipde
