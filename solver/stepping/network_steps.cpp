// Time steps that a PINN takes whole.
#include <fmt/format.h>

#include <cmath>

#include "data/error.hpp"
#include "solver/stepping/integrator.hpp"

namespace equipde {
namespace {

/// From the unknowns to the unknowns one step later.
class NetworkStep final : public PlaneOperation {
 public:
  NetworkStep(std::unique_ptr<StepNetwork> network, const Engine& engine)
      : engine_(engine),
        network_(std::move(network)),
        unknowns_(engine.system.size(), Field(engine.setup.grid.x.cells, engine.setup.grid.y.cells)) {}

  void apply(Sweeper& sweeper, Slots& planes, double time) override {
    for (int f = 0; f < std::ssize(unknowns_); ++f) sweeper.read_rows(planes[f], 0, unknowns_[f].values);
    try {
      network_->step(unknowns_, time);
    } catch (const InputError& error) {  // The network refuses a state unlike those that it was trained on.
      if (time == 0) throw;
      throw Diverged(fmt::format("the run cannot go on from t = {:.6g}: {}", time, error.what()));
    }
    for (int f = 0; f < std::ssize(unknowns_); ++f) {
      if (!extent_of(unknowns_[f].values).is_finite()) diverge(engine_, f, time);
      sweeper.write_rows(planes[f] = sweeper.make_plane(), 0, unknowns_[f].values);
    }
  }

 private:
  const Engine& engine_;
  std::unique_ptr<StepNetwork> network_;
  std::vector<Field> unknowns_;
};

class NetworkSteps final : public Integrator {
 public:
  NetworkSteps(Engine& engine, const Timing& timing, std::unique_ptr<StepNetwork> network)
      : engine_(engine), dt_(timing.dt->value), step_(std::move(network), engine) {
    for (const double frame : timing.frames) {
      if (std::abs(frame / dt_ - std::round(frame / dt_)) <= 1e-9 * frame / dt_) continue;
      throw InputError(timing.dt->where,
                       fmt::format("a PINN takes whole steps of dt = {:g}, so it cannot land "
                                   "on the frame at t = {:g}; change end, frames or times",
                                   dt_, frame));
    }
  }

  void advance_towards(double target) override {
    engine_.push(engine_.fields, step_, engine_.time);
    const double end = dt_ * static_cast<double>(engine_.statistics.steps + 1);
    engine_.time = end + dt_ / 2 > target ? target : end;
    ++engine_.statistics.steps;
    ++engine_.statistics.operator_applications;
  }

  void archive(Archive& /*archive*/) override {}

 private:
  Engine& engine_;
  double dt_;
  NetworkStep step_;
};

}  // namespace

std::unique_ptr<Integrator> make_network_steps(Engine& engine, const Timing& timing,
                                               std::unique_ptr<StepNetwork> network) {
  return std::make_unique<NetworkSteps>(engine, timing, std::move(network));
}

}  // namespace equipde
