#include "solver/stepping/chebyshev_stages.hpp"

#include "solver/stepping/stepper.hpp"

namespace equipde {
namespace {

class ChebyshevStages final : public Stages {
 public:
  ChebyshevStages(Engine& engine, const StencilOperator& op) : engine_(engine) {
    Tree& tree = *engine.system.tree;
    const int unknowns = engine.system.size();
    const auto argument = [&](int index) { return tree.argument(index); };

    std::vector<std::optional<Expr>> after_first(role_count * unknowns);
    std::vector<std::optional<Expr>> after_next(role_count * unknowns);
    for (int f = 0; f < unknowns; ++f) {
      const auto slot = [&](Role role) { return role * unknowns + f; };
      const Expr y = tree.slot(slot(latest));
      const Expr y0 = tree.slot(slot(first));
      const Expr f0 = tree.slot(slot(first_rate));
      const Expr rate = engine.system.equations[f].rate.value;

      after_first[slot(latest)] = y + argument(1) * f0;
      after_first[slot(previous)] = after_first[slot(first)] = after_next[slot(previous)] = y;
      after_first[slot(first_rate)] = after_next[slot(first_rate)] = f0;

      after_next[slot(latest)] = y0 + argument(1) * (y - y0) +
                                 argument(2) * (tree.slot(slot(previous)) - y0) + argument(3) * rate +
                                 argument(4) * f0;
      after_next[slot(first)] = y0;

      errors.push_back(trapezoidal_error(y - y0, f0, rate));
    }
    first_stage_ = &engine.compile(after_first, {}, op);
    next_stage_ = &engine.compile(after_next, {}, op);
  }

  void push(Slots& slots, double dt, int count) override {
    const double begin = engine_.time;
    const std::vector<ChebyshevStage> stage = chebyshev_stages(count);
    engine_.push(slots, *first_stage_, {begin, dt * stage[0].first_rate});
    for (int j = 1; j < count; ++j) {
      engine_.push(slots, *next_stage_,
                   {begin + stage[j - 1].time * dt, stage[j].last, stage[j].before_last, dt * stage[j].rate,
                    dt * stage[j].first_rate});
    }
  }

 private:
  /// Each role has one slot per unknown.
  enum Role : std::uint8_t { latest, first_rate, previous, first, role_count };

  Engine& engine_;
  CompiledLevel* first_stage_;
  CompiledLevel* next_stage_;
};

}  // namespace

std::unique_ptr<Stages> make_chebyshev_stages(Engine& engine, const StencilOperator& op) {
  return std::make_unique<ChebyshevStages>(engine, op);
}

}  // namespace equipde
