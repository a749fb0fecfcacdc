#include "solver/stepping/wave_stages.hpp"

#include "solver/stepping/stepper.hpp"

namespace equipde {
namespace {

class WaveStages final : public Stages {
 public:
  WaveStages(Engine& engine, const StencilOperator& op) : engine_(engine) {
    Tree& tree = *engine.system.tree;
    const int unknowns = engine.system.size();
    const Expr advance = tree.argument(1);
    const Expr error_weight = tree.argument(2);
    const Expr carry = tree.argument(3);

    std::vector<std::optional<Expr>> after_first(role_count * unknowns);
    std::vector<std::optional<Expr>> after_next(role_count * unknowns);
    for (int f = 0; f < unknowns; ++f) {
      const auto slot = [&](Role role) { return role * unknowns + f; };
      const Expr y = tree.slot(slot(latest));
      const Expr q = tree.slot(slot(slope));
      const Expr e = tree.slot(slot(error));
      const Expr rate = engine.system.equations[f].rate.value;

      after_first[slot(latest)] = y + advance * q;
      after_first[slot(slope)] = q;
      after_first[slot(error)] = error_weight * q;

      after_next[slot(slope)] = rate + carry * q;
      after_next[slot(latest)] = y + advance * *after_next[slot(slope)];
      after_next[slot(error)] = e + error_weight * rate;

      errors.push_back(e + wave_final_error * tree.argument(1) * rate);
    }
    first_stage_ = &engine.compile(after_first, {}, op);
    next_stage_ = &engine.compile(after_next, {}, op);
  }

  void push(Slots& slots, double dt, int /*count*/) override {
    for (const WaveStage& stage : wave_stages) {
      engine_.push(slots, stage.time == 0 ? *first_stage_ : *next_stage_,
                   {engine_.time + stage.time * dt, dt * stage.advance, dt * stage.error, stage.carry});
    }
  }

 private:
  /// Each role has one slot per unknown.
  enum Role : std::uint8_t { latest, slope, error, role_count };

  Engine& engine_;
  CompiledLevel* first_stage_;
  CompiledLevel* next_stage_;
};

}  // namespace

std::unique_ptr<Stages> make_wave_stages(Engine& engine, const StencilOperator& op) {
  return std::make_unique<WaveStages>(engine, op);
}

}  // namespace equipde
