#include "solver/runs/method.hpp"

#include <optional>
#include <string>
#include <utility>

#include "data/error.hpp"
#include "kernels/overloaded.hpp"
#include "solver/engine/network_invariants.hpp"
#include "solver/simulation.hpp"
#include "solver/stepping/growth_watch.hpp"

namespace equipde {
namespace {

/// On the CPU, roughly.
constexpr double stencil_updates_per_second = 2e9;
constexpr double network_updates_per_second = 1e6;

/// The same case under second-order differences, which cost a small share of what a network does.
GrowthWatch::Reference by_differences(Case problem, const System& system) {
  problem.operator_name = {"fd2", ""};
  problem.time = {.frames = problem.time.frames};
  problem.probes.clear();
  problem.integrals.clear();
  return [simulation = std::make_shared<Simulation>(problem, Device::cpu), &system,
          cells = std::vector<double>(problem.grid.cell_count())](int unknown, double time) mutable {
    simulation->advance_to(time);
    const Checkpoint state = simulation->checkpoint();
    state.rows(state.planes.at(field_entry(system.equations[unknown].name)), 0, cells);
    return extent_of(cells);
  };
}

class InLibTorch : public Method {
 public:
  InLibTorch(std::string name, std::shared_ptr<const ModelFile> weights)
      : name(std::move(name)), weights(std::move(weights)) {}

  [[nodiscard]] Device choose_device(Device requested, Workload workload,
                                     const Communicator& processes) const final {
    if (processes.size() > 1)
      throw InputError(name,
                       "a deep network runs in one process; choose a stencil operator, or leave out mpirun");
    return choose_network_device(requested, workload.cell_updates / network_updates_per_second,
                                 workload.bytes);
  }

  const std::string name;
  const std::shared_ptr<const ModelFile> weights;
};

class WithInvariantModel final : public InLibTorch {
 public:
  using InLibTorch::InLibTorch;

  void adapt(System& system, Device device) const override {
    take_invariants_from(load_networks().open_invariant_network(*weights, name, device), name, system);
  }

  std::unique_ptr<Integrator> make_integrator(Engine& engine, const Case& problem) override {
    std::unique_ptr<Integrator> integrator = Method::make_integrator(engine, problem);
    if (!growth_watch_)
      growth_watch_.emplace(engine, std::ranges::count(problem.unknowns, false, &Unknown::is_defined),
                            by_differences(problem, engine.system));
    return integrator;
  }

  void check() override { growth_watch_->check(); }
  void archive(Archive& archive) override { archive("growth_watch", *growth_watch_); }

 private:
  std::optional<GrowthWatch> growth_watch_;
};

class WithStepModel final : public InLibTorch {
 public:
  using InLibTorch::InLibTorch;

  std::unique_ptr<Integrator> make_integrator(Engine& engine, const Case& problem) override {
    if (!problem.time.dt) throw InputError(name, "a PINN needs the time.dt that it was trained for");
    return make_network_steps(
        engine, problem.time,
        load_networks().open_step_network(*weights, name, problem, engine.system, engine.device));
  }
};

}  // namespace

Device Method::choose_device(Device requested, Workload workload, const Communicator& processes) const {
  return equipde::choose_device(requested, workload.cell_updates / stencil_updates_per_second, workload.bytes,
                                processes.rank_on_machine());
}

std::unique_ptr<Integrator> Method::make_integrator(Engine& engine, const Case& problem) {
  return make_explicit_steps(engine, problem.time);
}

std::unique_ptr<Method> method_of(const Operator& op) {
  using Result = std::unique_ptr<Method>;
  return std::visit(Overloaded{[](StencilsAlone) { return std::make_unique<Method>(); },
                               [&](const InvariantModel& model) -> Result {
                                 return std::make_unique<WithInvariantModel>(op.name, model.weights);
                               },
                               [&](const StepModel& model) -> Result {
                                 return std::make_unique<WithStepModel>(op.name, model.weights);
                               }},
                    op.model);
}

}  // namespace equipde
