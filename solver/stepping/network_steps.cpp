// Time steps that a PINN takes whole.
#include <fmt/core.h>

#include <cmath>

#include "data/error.hpp"
#include "solver/stepping/integrator.hpp"

namespace equipde {
namespace {

class NetworkSteps final : public Integrator {
 public:
  NetworkSteps(Engine& engine, const Case& problem)
      : engine_(engine),
        dt_(problem.time.dt->value),
        network_(load_networks().open_step_network(*engine.op.network, engine.op.name, problem, engine.system,
                                                   engine.device)),
        unknowns_(engine.system.size(), Field(problem.grid.x.cells, problem.grid.y.cells)) {
    for (const double frame : problem.time.frames) {
      if (std::abs(frame / dt_ - std::round(frame / dt_)) <= 1e-9 * frame / dt_) continue;
      throw InputError(problem.time.dt->where,
                       fmt::format("a PINN takes whole steps of dt = {:g}, so it cannot land "
                                   "on the frame at t = {:g}; change end, frames or times",
                                   dt_, frame));
    }
  }

  void advance_towards(double target) override {
    Sweeper& sweeper = *engine_.sweeper;
    for (int f = 0; f < engine_.system.size(); ++f)
      sweeper.read_rows(engine_.fields[f], 0, unknowns_[f].values);
    step();
    const double end = dt_ * static_cast<double>(engine_.statistics.steps + 1);
    for (int f = 0; f < engine_.system.size(); ++f) {
      if (!extent_of(unknowns_[f].values).is_finite()) diverge(engine_, f, end);
      sweeper.write_rows(engine_.fields[f] = sweeper.make_plane(), 0, unknowns_[f].values);
    }
    engine_.time = end + dt_ / 2 > target ? target : end;
    ++engine_.statistics.steps;
    ++engine_.statistics.operator_applications;
  }

  void archive(Archive& /*archive*/) override {}

 private:
  /// The network refuses a state unlike those that it was trained on.
  void step() {
    try {
      network_->step(unknowns_, engine_.time);
    } catch (const InputError& error) {
      if (engine_.time == 0) throw;
      throw Diverged(fmt::format("the run cannot go on from t = {:.6g}: {}", engine_.time, error.what()));
    }
  }

  Engine& engine_;
  double dt_;
  std::unique_ptr<StepNetwork> network_;
  std::vector<Field> unknowns_;
};

}  // namespace

std::unique_ptr<Integrator> make_network_steps(Engine& engine, const Case& problem) {
  if (!problem.time.dt) throw InputError(engine.op.name, "a PINN needs the time.dt that it was trained for");
  return std::make_unique<NetworkSteps>(engine, problem);
}

}  // namespace equipde
