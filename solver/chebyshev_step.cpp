#include "solver/chebyshev_step.hpp"

#include <utility>

#include "solver/chebyshev_stages.hpp"

namespace equipde {
namespace {

/// Each role has one slot per unknown.
enum Role : std::uint8_t { latest, first_rate, previous, first, role_count };

}  // namespace

ChebyshevStep::ChebyshevStep(Engine& engine, const Operator& op) : engine_(engine) {
  Tree& tree = *engine.system.tree;
  const int unknowns = engine.system.size();
  const auto argument = [&](int index) { return tree.argument(index); };

  using Outputs = std::vector<std::optional<Expr>>;
  Outputs rated(2 * unknowns);
  Outputs after_first(role_count * unknowns);
  Outputs after_next(role_count * unknowns);
  std::vector<Expr> fields;
  std::vector<Expr> errors;
  for (int f = 0; f < unknowns; ++f) {
    const auto slot = [&](Role role) { return role * unknowns + f; };
    const Expr y = tree.slot(slot(latest));
    const Expr y0 = tree.slot(slot(first));
    const Expr f0 = tree.slot(slot(first_rate));
    const Expr rate = engine.system.equations[f].rate.value;

    rated[slot(latest)] = y;
    rated[slot(first_rate)] = rate;

    after_first[slot(latest)] = y + argument(1) * f0;
    after_first[slot(previous)] = after_first[slot(first)] = after_next[slot(previous)] = y;
    after_first[slot(first_rate)] = after_next[slot(first_rate)] = f0;

    after_next[slot(latest)] = y0 + argument(1) * (y - y0) + argument(2) * (tree.slot(slot(previous)) - y0) +
                               argument(3) * rate + argument(4) * f0;
    after_next[slot(first)] = y0;

    fields.push_back(y);
    // The defect in the trapezoidal rule, which is 5/4 of the step's error.
    errors.push_back(y0 - y + argument(1) * f0 + argument(1) * rate);
  }

  const Expr stiffness = engine.system.stiffness(op.certificate, engine.setup.grid.spacing);
  constant_stiffness_ = stiffness.constant();
  std::vector<Expr> watched = fields;
  if (!constant_stiffness_) watched.push_back(stiffness);
  start_ = &engine.compile(rated, watched, op);
  watched.insert(watched.end(), errors.begin(), errors.end());
  close_ = &engine.compile(rated, watched, op);
  first_stage_ = &engine.compile(after_first, {}, op);
  next_stage_ = &engine.compile(after_next, {}, op);
}

RatedState ChebyshevStep::start() {
  Slots slots = engine_.fields;
  engine_.push(slots, *start_, {engine_.time});
  return finish(std::move(slots));
}

RatedState ChebyshevStep::take(const RatedState& from, double end, int stages) {
  const double begin = engine_.time;
  const double dt = end - begin;
  const std::vector<ChebyshevStage> stage = chebyshev_stages(stages);
  Slots slots = from.slots;
  engine_.push(slots, *first_stage_, {begin, dt * stage[0].first_rate});
  for (int j = 1; j < stages; ++j) {
    engine_.push(slots, *next_stage_,
                 {begin + stage[j - 1].time * dt, stage[j].last, stage[j].before_last, dt * stage[j].rate,
                  dt * stage[j].first_rate});
  }
  engine_.push(slots, *close_, {end, dt / 2});
  engine_.statistics.operator_applications += stages - 1;
  return finish(std::move(slots));
}

RatedState ChebyshevStep::finish(Slots slots) {
  const std::vector<Extent> watched = engine_.finish(slots);
  ++engine_.statistics.operator_applications;
  auto next = watched.begin() + engine_.system.size();
  RatedState state{.slots = std::move(slots), .extents = {watched.begin(), next}};
  state.stiffness = constant_stiffness_ ? *constant_stiffness_ : (next++)->high;
  for (; next != watched.end(); ++next) state.errors.push_back(0.8 * next->magnitude());
  return state;
}

}  // namespace equipde
