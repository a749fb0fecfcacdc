// u += dt · F(u), in long batches that the sweeper blocks in time.
#include <algorithm>
#include <cmath>

#include "solver/integrator.hpp"

namespace equipde {
namespace {

/// A batch ends with a look at the fields. It lasts about this many cell updates, within the two limits.
constexpr double cell_updates_per_batch = 4e8;
constexpr double shortest_batch = 255;
constexpr double longest_batch = 4095;
/// When the stiffness follows the solution, it is measured again this often.
constexpr double nonlinear_batch = 31;

class Euler final : public Integrator {
 public:
  Euler(Engine& engine, const Timing& timing) : engine_(engine), fixed_step_(timing.dt) {
    Tree& tree = *engine.system.tree;
    const Expr stiffness = engine.system.stiffness(engine.op.certificate, engine.setup.grid.spacing);
    std::vector<std::optional<Expr>> stepped;
    std::vector<std::optional<Expr>> unchanged;
    std::vector<Expr> watched;
    for (int f = 0; f < engine.system.size(); ++f) {
      stepped.emplace_back(tree.slot(f) + tree.argument(1) * engine.system.equations[f].rate.value);
      unchanged.emplace_back(tree.slot(f));
      watched.push_back(tree.slot(f));
    }
    if (!stiffness.constant()) watched.push_back(stiffness);
    step_ = &engine.compile(stepped, {}, engine.op);
    look_ = &engine.compile(unchanged, watched, engine.op);

    if (stiffness.constant()) {
      stiffness_ = *stiffness.constant();
      batch_ =
          std::clamp(std::floor(cell_updates_per_batch / static_cast<double>(engine.setup.grid.cell_count())),
                     shortest_batch, longest_batch);
    } else {
      engine.push(engine.fields, *look_, {0});
      stiffness_ = engine.finish(engine.fields).back().high;
      follows_solution_ = !fixed_step_;
    }
    check_step(engine, timing, 2 / stiffness_);
  }

  void advance_towards(double target) override {
    if (target != plan_.target || follows_solution_) plan_ = plan(target);
    const Slots before = follows_solution_ ? engine_.fields : Slots();
    const double count = std::min(batch_, plan_.steps - plan_.taken);
    for (int k = 0; k < count; ++k)
      engine_.push(engine_.fields, *step_, {plan_.time_after(plan_.taken + k), plan_.dt()});
    const double reached = plan_.time_after(plan_.taken + count);
    engine_.push(engine_.fields, *look_, {reached});
    const std::vector<Extent> extents = engine_.finish(engine_.fields);
    engine_.statistics.operator_applications += static_cast<std::int64_t>(count);

    if (follows_solution_ && !(plan_.dt() * extents.back().high <= 2)) {  // it outgrew the step on the way
      if (plan_.steps > most_steps) engine_.diverge(largest_of(extents), reached);
      engine_.fields = before;
      engine_.statistics.rejected_steps += static_cast<std::int64_t>(count);
      stiffness_ = 4 / plan_.dt();
      return;
    }
    for (int f = 0; f < engine_.system.size(); ++f) {
      if (!extents[f].is_finite()) engine_.diverge(f, reached);
    }
    if (follows_solution_) stiffness_ = extents.back().high;
    plan_.taken += count;
    engine_.time = reached;
    engine_.statistics.steps += static_cast<std::int64_t>(count);
  }

 private:
  /// Equal steps from `start` to `target`.
  struct Plan {
    double start = 0;
    double target = 0;
    double steps = 0;
    double taken = 0;

    [[nodiscard]] double dt() const { return (target - start) / steps; }
    [[nodiscard]] double time_after(double step) const {
      return step == steps ? target : start + step * dt();
    }
  };

  /// The unknown of the largest size, where not being finite counts as largest.
  [[nodiscard]] int largest_of(std::span<const Extent> extents) const {
    const auto size = [](const Extent& extent) { return extent.is_finite() ? extent.magnitude() : INFINITY; };
    return static_cast<int>(std::ranges::max_element(extents.first(engine_.system.size()), {}, size) -
                            extents.begin());
  }

  [[nodiscard]] Plan plan(double target) const {
    const double longest = fixed_step_ ? fixed_step_->value : stability_margin * 2 / stiffness_;
    return {engine_.time, target, steps_to_cover(target - engine_.time, longest)};
  }

  Engine& engine_;
  std::optional<Located<double>> fixed_step_;
  LoweredProgram* step_;
  LoweredProgram* look_;
  double stiffness_;
  bool follows_solution_ = false;
  double batch_ = nonlinear_batch;
  Plan plan_;
};

}  // namespace

std::unique_ptr<Integrator> make_euler(Engine& engine, const Timing& timing) {
  return std::make_unique<Euler>(engine, timing);
}

}  // namespace equipde
