#include "solver/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <set>

#include "data/error.hpp"
#include "data/files/memory_limit.hpp"
#include "solver/equations/materials.hpp"
#include "solver/equations/stiffness.hpp"
#include "solver/expressions/sampler.hpp"
#include "solver/readout/outlines.hpp"
#include "solver/readout/readout.hpp"
#include "solver/runs/method.hpp"

namespace equipde {
namespace {

Operator operator_of(const Case& problem) {
  try {
    return load_operator(problem.operator_name.value, problem.folder);
  } catch (const InputError& error) {
    if (problem.operator_name.where.empty()) throw;
    throw InputError(problem.operator_name.where, error.what());
  }
}

/// Rough, and only for choosing the device.
double expected_cell_updates(const Case& problem, const System& system, const StencilOperator& op) {
  const double h = problem.grid.spacing;
  const double end = problem.time.frames.back();
  double radius = 0;
  for (const Equation& equation : system.equations) {
    const Expr bound = stiffness(system.without_noise(equation.rate.value), op.certificate, h);
    radius = std::max(radius, bound.constant().value_or(op.certificate.lap_radius / (h * h)));
  }
  const double euler_steps = end * radius / 2;
  const double own = problem.time.scheme == Scheme::euler ? euler_steps : 20 * std::sqrt(euler_steps);
  const double applications = std::max(own, problem.time.dt ? end / problem.time.dt->value : 0);
  return applications * system.size() * static_cast<double>(problem.grid.cell_count());
}

double planes_for(const Case& problem, const System& system) {
  const int with_stages = problem.precision == Precision::f32 ? 10 : 8;
  return (problem.time.scheme == Scheme::euler ? 2 : with_stages) * system.size() +
         system.tree->cell_data_count();
}

/// The same on every process, since the last bits of a result depend on it.
Device device_for(const Case& problem, const System& system, const StencilOperator& op, const Method& method,
                  Device requested) {
  Communicator& processes = system.block.processes;
  const double plane_bytes =
      static_cast<double>(system.grid.cell_count()) * (problem.precision == Precision::f32 ? 4 : 8);
  const Workload workload{expected_cell_updates(problem, system, op) / processes.size(),
                          planes_for(problem, system) * plane_bytes};
  const Device own = method.choose_device(requested, workload, processes);
  return processes.any(own == Device::cpu) ? Device::cpu : own;
}

void check_host_memory(const Case& problem, const Block& block, int reach, double planes) {
  const double cell_bytes = problem.precision == Precision::f32 ? 4 : 8;
  const double row_bytes = problem.grid.x.cells * cell_bytes + 3 * cpu::line_bytes;
  require_memory(planes * row_bytes * (block.grid.y.cells + 2 * reach), block.processes.size_on_machine(),
                 fmt::format("{} x {} cells", problem.grid.x.cells, problem.grid.y.cells),
                 "use fewer cells, f32 or the euler scheme");
}

/// A system holds planes of its own on the host, so a grid that cannot fit is refused before it is built.
System system_of(const Case& problem, Communicator& processes) {
  constexpr double planes_with_regions = 8;
  const auto has_holds = [](const Unknown& unknown) { return !unknown.holds.empty(); };
  if (problem.domain || std::ranges::any_of(problem.unknowns, has_holds))
    check_host_memory(problem, Block(problem.grid, processes), 0, planes_with_regions);
  return System(problem, processes);
}

SweeperSetup setup_of(const Case& problem, const System& system, const StencilOperator& op, Device device) {
  const int reach = system.reach(op.stencils.radius());
  if (device == Device::cpu) check_host_memory(problem, system.block, reach, planes_for(problem, system));
  return {system.grid, problem.precision, reach, 0, {system.block.own.begin, system.block.own.end}};
}

}  // namespace

struct Simulation::State {
  State(const Case& problem, Device requested, Communicator& processes)
      : problem(problem),
        system(system_of(problem, processes)),
        op(operator_of(problem)),
        method(method_of(op)),
        device(device_for(problem, system, op, *method, requested)),
        engine(adapted_system(), op, setup_of(problem, system, op, device), device) {
    std::vector<std::optional<Expr>> unchanged(system.size());
    for (int f = 0; f < system.size(); ++f) unchanged[f] = system.tree->slot(f);
    std::vector<Expr> watched;
    for (const Expr k : system.changing_materials()) watched.push_back(roughness(k));
    if (!watched.empty()) material_watch = &engine.compile(unchanged, watched, op);
    if (has_rough_material()) use_flux_form();
    start();
    for (const Probe& point : problem.probes)
      static_cast<void>(VisibleField(engine, system.place_of(0)).probe(point));  // refuses one outside
  }

  /// The latest one is kept, since a frame is read band by band and a definition takes a sweep.
  const VisibleField& visible(int index) {
    if (index != visible_index) visible_field.emplace(engine, system.places.at(index));
    visible_index = index;
    return *visible_field;
  }

  void forget_visible() {
    visible_field.reset();
    visible_index = -1;
  }

  const System& adapted_system() {
    method->adapt(system, device);
    return system;
  }

  /// Compiles the system's present rates.
  void start() {
    integrator = method->make_integrator(engine, problem);
    if (problem.time.steady)
      integrator = stopping_at_steady_state(engine, problem.time, std::move(integrator));
  }

  bool has_rough_material() {
    if (material_watch == nullptr) return false;
    engine.push(engine.fields, *material_watch, {engine.time});
    return !std::ranges::all_of(engine.finish(engine.fields),
                                [](const Extent& extent) { return extent.high <= 0; });
  }

  void use_flux_form() {
    system.use_flux_form();
    material_watch = nullptr;
  }

  void restart_in_flux_form() {
    use_flux_form();
    try {
      start();
    } catch (const InputError& error) {  // the material has outgrown the case's step
      const auto diffusing = std::ranges::find_if(
          system.equations, [](const Equation& equation) { return equation.conductivity.has_value(); });
      const Equation& named = diffusing == system.equations.end() ? system.equations.front() : *diffusing;
      throw Diverged(fmt::format("field \"{}\" cannot go on from t = {:.6g}: {}", named.name, engine.time,
                                 error.what()));
    }
  }

  void archive(Archive& archive) {
    bool has_wide_materials = material_watch != nullptr;
    archive("method/has_wide_materials", has_wide_materials);
    if (material_watch != nullptr && !has_wide_materials) {
      use_flux_form();
      start();
    }
    engine.archive(archive);
    archive("method/integrator", *integrator);
    archive("method/operator", *method);
  }

  void restore(const Checkpoint& checkpoint) {
    for (const Equation& equation : system.equations) {
      if (!checkpoint.planes.contains(field_entry(equation.name)))
        throw InputError(fmt::format("the saved state has no {}, which this case needs", equation.name));
    }
    Archive restoring(*engine.sweeper, system.block, checkpoint);
    archive(restoring);
    if (restoring.is_complete()) return;
    integrator.reset();
    engine.start_from_present_fields();
    if (has_rough_material()) use_flux_form();
    start();
  }

  Case problem;
  System system;
  Operator op;
  std::unique_ptr<Method> method;
  Device device;
  Engine engine;
  std::unique_ptr<Integrator> integrator;
  CompiledLevel* material_watch = nullptr;
  std::optional<VisibleField> visible_field;
  int visible_index = -1;
};

Simulation::Simulation(const Case& problem, Device device, Communicator& processes)
    : state_(std::make_unique<State>(problem, device, processes)) {}

Simulation::Simulation(const Case& problem, const Checkpoint& checkpoint, Device device,
                       Communicator& processes)
    : Simulation(problem, device, processes) {
  state_->restore(checkpoint);
}

Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<void(double)>& on_progress) {
  Engine& engine = state_->engine;
  while (engine.time < time && !engine.is_steady) {
    const auto start = std::chrono::steady_clock::now();
    state_->forget_visible();
    state_->integrator->advance_towards(time);
    if (state_->has_rough_material()) state_->restart_in_flux_form();
    engine.statistics.stepping_seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    state_->method->check();
    if (on_progress) on_progress(engine.time);
  }
}

Checkpoint Simulation::checkpoint() const {
  Archive saving(*state_->engine.sweeper, state_->system.block);
  state_->archive(saving);
  return saving.checkpoint();
}

double Simulation::time() const { return state_->engine.time; }

bool Simulation::is_steady() const { return state_->engine.is_steady; }

Device Simulation::device() const { return state_->device; }

Communicator& Simulation::processes() const { return state_->system.block.processes; }

const Operator& Simulation::used_operator() const { return state_->op; }

std::vector<std::string> Simulation::schemes() const {
  const System& system = state_->system;
  std::vector<NodeId> roots;
  roots.reserve(system.equations.size() + system.walled.size());
  for (const Equation& equation : system.equations) roots.push_back(equation.rate.value.id);
  for (const int index : system.walled) roots.push_back(system.definitions[index].value.value.id);
  std::set<std::string, std::greater<>> names;
  for (const NodeId id : system.tree->below(roots)) {
    const Node& node = (*system.tree)[id];
    if (node.is_stencil() && (node.dependence & on_slots) != 0)
      names.insert(node.kind == Node::Kind::shift ? "fluxes" : "operator");
  }
  return {names.begin(), names.end()};
}

const Statistics& Simulation::statistics() const { return state_->engine.statistics; }

void Simulation::read_rows(int unknown, int first_row, std::span<double> values) const {
  state_->system.block.gather(first_row, values,
                              std::bind_front(&VisibleField::read_rows, &state_->visible(unknown)));
}

Field Simulation::field(int unknown) const {
  const Grid& grid = state_->problem.grid;
  Field result(grid.x.cells, grid.y.cells);
  read_rows(unknown, 0, result.values);
  return result;
}

Outlines Simulation::outlines() const { return outlines_of(state_->system); }

double Simulation::integral(int index) const {
  Engine& engine = state_->engine;
  return engine.integral(engine.fields, index, engine.time);
}

double Simulation::probe(int unknown, int index) const {
  return state_->visible(unknown).probe(state_->problem.probes.at(index));
}

std::optional<Field> Simulation::exact(int unknown) const {
  const auto& exact = state_->system.field_at(state_->system.places.at(unknown)).exact;
  if (!exact) return std::nullopt;
  const Grid& grid = state_->engine.setup.grid;
  Field result = sample_cells(exact->value, grid, time());
  blank_outside(state_->system, 0, result.values);
  return result;
}

std::optional<ErrorNorms> Simulation::error(int unknown) const {
  const auto& exact = state_->system.field_at(state_->system.places.at(unknown)).exact;
  if (!exact) return std::nullopt;
  return state_->visible(unknown).distance_from(exact->value);
}

}  // namespace equipde
