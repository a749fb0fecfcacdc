#include "solver/simulation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "data/error.hpp"
#include "solver/integrator.hpp"
#include "solver/sampler.hpp"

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
double expected_cpu_seconds(const Case& problem, const System& system, const Operator& op) {
  constexpr double cell_updates_per_second = 2e9;
  const double h = problem.grid.spacing;
  const double end = problem.time.frames.back();
  const double euler_steps =
      end * system.stiffness(op.certificate, h).constant().value_or(op.certificate.lap_radius / (h * h)) / 2;
  const double own = problem.time.scheme == Scheme::euler ? euler_steps : 20 * std::sqrt(euler_steps);
  const double applications = std::max(own, problem.time.dt ? end / problem.time.dt->value : 0);
  return applications * system.size() * static_cast<double>(problem.grid.cell_count()) /
         cell_updates_per_second;
}

void check_host_memory(const Case& problem, int reach) {
  const double planes =
      (problem.time.scheme == Scheme::euler ? 2.0 : 8.0) * static_cast<double>(problem.unknowns.size());
  const double cell_bytes = problem.precision == Precision::f32 ? 4 : 8;
  const double row_bytes = problem.grid.x.cells * cell_bytes + 3 * cpu::line_bytes;
  const double needed = planes * row_bytes * (problem.grid.y.cells + 2 * reach);
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed > installed) {
    throw InputError(
        fmt::format("{} x {} cells need {:.1f} GB, and this machine has {:.1f} GB; use fewer cells, f32 or "
                    "the euler scheme",
                    problem.grid.x.cells, problem.grid.y.cells, needed / 1e9, installed / 1e9));
  }
}

SweeperSetup setup_of(const Case& problem, const System& system, const Operator& op, Device device) {
  const auto& [dx, lap, p, q] = op.stencils;
  const int reach = system.nesting * std::max({dx.radius(), lap.radius(), p.radius(), q.radius()});
  if (device == Device::cpu) check_host_memory(problem, reach);
  return {problem.grid, problem.precision, reach};
}

}  // namespace

struct Simulation::State {
  State(const Case& problem, Device requested)
      : system(problem),
        op(operator_of(problem)),
        device(choose_device(requested, expected_cpu_seconds(problem, system, op))),
        engine(system, op, setup_of(problem, system, op, device), device),
        integrator(make_integrator(engine, problem.time)) {
    for (const Located<Expr>& integrand : system.integrands) {
      std::vector<std::optional<Expr>> outputs(system.size());
      outputs[0] = integrand.value;
      integrands.push_back(&engine.compile(outputs, {}, op));
    }
  }

  System system;
  Operator op;
  Device device;
  Engine engine;
  std::unique_ptr<Integrator> integrator;
  std::vector<LoweredProgram*> integrands;
};

Simulation::Simulation(const Case& problem, Device device)
    : state_(std::make_unique<State>(problem, device)) {}

Simulation::~Simulation() = default;

void Simulation::advance_to(double time, const std::function<void(double)>& on_progress) {
  Engine& engine = state_->engine;
  while (engine.time < time && !engine.is_steady) {
    const auto start = std::chrono::steady_clock::now();
    state_->integrator->advance_towards(time);
    engine.statistics.stepping_seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (on_progress) on_progress(engine.time);
  }
}

double Simulation::time() const { return state_->engine.time; }

bool Simulation::is_steady() const { return state_->engine.is_steady; }

Device Simulation::device() const { return state_->device; }

const Operator& Simulation::used_operator() const { return state_->op; }

const Statistics& Simulation::statistics() const { return state_->engine.statistics; }

void Simulation::read_rows(int unknown, int first_row, std::span<double> values) const {
  state_->engine.sweeper->read_rows(state_->engine.fields.at(unknown), first_row, values);
}

Field Simulation::field(int unknown) const {
  const Grid& grid = state_->engine.setup.grid;
  Field result(grid.x.cells, grid.y.cells);
  read_rows(unknown, 0, result.values);
  return result;
}

double Simulation::integral(int index) const {
  Engine& engine = state_->engine;
  const Grid& grid = engine.setup.grid;
  Slots slots = engine.fields;
  engine.push(slots, *state_->integrands.at(index), {engine.time});
  engine.finish(slots);
  long double sum = 0;
  std::vector<double> row(grid.x.cells);
  for (int y = 0; y < grid.y.cells; ++y) {
    engine.sweeper->read_rows(slots[0], y, row);
    sum += std::accumulate(row.begin(), row.end(), 0.0L);
  }
  return static_cast<double>(sum) * grid.spacing * grid.spacing;
}

std::optional<Field> Simulation::exact(int unknown) const {
  const auto& exact = state_->system.equations.at(unknown).exact;
  if (!exact) return std::nullopt;
  const Grid& grid = state_->engine.setup.grid;
  Field result(grid.x.cells, grid.y.cells);
  sample_in_bands(exact->value, grid, time(), [&](int first_row, std::span<const double> values) {
    std::ranges::copy(values, &result.at(0, first_row));
  });
  return result;
}

std::optional<ErrorNorms> Simulation::error(int unknown) const {
  const auto& exact = state_->system.equations.at(unknown).exact;
  if (!exact) return std::nullopt;
  const Grid& grid = state_->engine.setup.grid;
  double largest = 0;
  double error_squares = 0;
  double exact_squares = 0;
  std::vector<double> computed;
  sample_in_bands(exact->value, grid, time(), [&](int first_row, std::span<const double> values) {
    computed.resize(values.size());
    read_rows(unknown, first_row, computed);
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      const double error = computed[cell] - values[cell];
      largest = apply(Op::max, largest, std::abs(error));
      error_squares += error * error;
      exact_squares += values[cell] * values[cell];
    }
  });
  return ErrorNorms{largest, std::sqrt(error_squares / static_cast<double>(grid.cell_count())),
                    std::sqrt(error_squares / exact_squares)};
}

}  // namespace equipde
