#include "solver/stepping/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/stepping/chebyshev_stages.hpp"
#include "solver/stepping/integrator.hpp"
#include "solver/stepping/wave_stages.hpp"

namespace equipde {
namespace {

/// Damped transport has eigenvalues on a parabola. It fits inside the Chebyshev method's narrow region of
/// stability while the step is at most this share of damping / frequency².
constexpr double chebyshev_wave_share = 0.1;

/// From this ratio of damping to frequency on, that step costs less than the wave method's.
constexpr double diffusive_ratio = 6;

/// Round-off within a plain Chebyshev step grows with the square of its stages, and soon hides its error in
/// f32.
constexpr int most_stages = 1000;
constexpr int most_plain_f32_stages = 6;

bool is_diffusive(const Spectrum& spectrum) {
  return diffusive_ratio * spectrum.frequency <= spectrum.damping;
}

}  // namespace

Stepper::Stepper(Engine& engine, StencilOperator op)
    : engine_(engine), op_(std::move(op)), gauge_(engine, op_), start_(&compile_rating({})) {}

CompiledLevel& Stepper::compile_rating(std::span<const Expr> errors) {
  const System& system = engine_.system;
  std::vector<Expr> watched = unknowns_of(system);
  for (const Equation& equation : system.equations) watched.push_back(equation.rate.value);
  const std::vector<std::optional<Expr>> outputs(watched.begin(), watched.end());
  watched.insert(watched.end(), gauge_.watched().begin(), gauge_.watched().end());
  watched.insert(watched.end(), errors.begin(), errors.end());
  return engine_.compile(outputs, watched, op_);
}

RatedState Stepper::start() {
  Slots slots = engine_.fields;
  engine_.push(slots, *start_, {engine_.time});
  return finish(std::move(slots));
}

RatedState Stepper::take(const RatedState& from, double end) {
  const double dt = end - engine_.time;
  Method* method = &wave_;
  int count = wave_stages.size();
  if (is_diffusive(from.spectrum)) {
    count = chebyshev_stages_for(
        std::min(dt * from.spectrum.radius / stability_margin, chebyshev_limit(most_stages)));
    const bool is_long = engine_.setup.precision == Precision::f32 && count > most_plain_f32_stages;
    method = is_long ? &long_chebyshev_ : &chebyshev_;
  }
  if (!method->stages) {
    method->stages = method->make(engine_, op_);
    std::vector<Expr> errors = method->stages->errors;
    errors.insert(errors.end(), method->stages->quiet_errors.begin(), method->stages->quiet_errors.end());
    method->close = &compile_rating(errors);
  }
  Slots slots = from.slots;
  method->stages->push(slots, dt, count);
  engine_.statistics.operator_applications += count - 1;
  engine_.push(slots, *method->close, {end, dt});
  return finish(std::move(slots));
}

RatedState Stepper::finish(Slots slots) {
  const std::vector<Extent> watched = engine_.finish(slots);
  ++engine_.statistics.operator_applications;
  const std::size_t unknowns = engine_.system.size();
  const std::span all(watched);
  RatedState state{.slots = std::move(slots),
                   .spectrum = gauge_.read(all.subspan(2 * unknowns)),
                   .extents = {all.begin(), all.begin() + unknowns}};
  for (const Extent& rate : all.subspan(unknowns, unknowns)) state.speeds.push_back(rate.magnitude());
  for (const Extent& error : all.subspan(2 * unknowns + gauge_.watched().size()))
    (state.errors.size() < unknowns ? state.errors : state.quiet_errors).push_back(error.magnitude());
  return state;
}

double Stepper::stable_step(const Spectrum& spectrum) const {
  if (!is_diffusive(spectrum)) return wave_limit / spectrum.radius;
  const double limit = chebyshev_limit(most_stages) / spectrum.radius;
  if (spectrum.frequency == 0) return limit;
  return std::min(limit, std::max(chebyshev_wave_share * spectrum.damping / std::pow(spectrum.frequency, 2),
                                  wave_limit / spectrum.radius));
}

int Stepper::error_order(const Spectrum& spectrum) { return is_diffusive(spectrum) ? 3 : 4; }

}  // namespace equipde
