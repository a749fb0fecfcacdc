// The time schemes, and the rules for step sizes that they share.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "solver/case.hpp"
#include "solver/engine.hpp"

namespace equipde {

class Integrator {
 public:
  virtual ~Integrator() = default;

  /// Takes one step or several, never past `target`, which it reaches exactly. Throws Diverged.
  virtual void advance_towards(double target) = 0;
};

/// The scheme that the case asks for, or that suits its equations.
[[nodiscard]] std::unique_ptr<Integrator> make_integrator(Engine& engine, const Timing& timing);

/// Forward Euler. Like the next, throws InputError if the case's step is unstable.
[[nodiscard]] std::unique_ptr<Integrator> make_euler(Engine& engine, const Timing& timing);

/// Second-order Runge-Kutta-Chebyshev with error control, which keeps diffusion within the range of its data.
[[nodiscard]] std::unique_ptr<Integrator> make_chebyshev(Engine& engine, const Timing& timing);

/// The share of the stability limit that automatic steps use.
inline constexpr double stability_margin = 0.9;

/// A run that needs more is refused.
inline constexpr double most_steps = 1e12;

/// The fewest equal steps, none longer than `longest` beyond round-off, that cover `interval`.
[[nodiscard]] double steps_to_cover(double interval, double longest);

/// Refuses a fixed step above `stable_step`, and a run of more than `most_steps`.
void check_step(const Engine& engine, const Timing& timing, double stable_step);

}  // namespace equipde
