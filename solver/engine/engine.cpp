#include "solver/engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/error.hpp"
#include "solver/devices/block_sweeper.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

/// Walls that move need their own ghosts at every level, which limits how many levels wait.
constexpr std::size_t longest_queue_with_moving_walls = 32;
constexpr std::size_t longest_queue = 8192;

}  // namespace

Engine::Engine(const System& system, const Operator& op, const SweeperSetup& setup, Device device)
    : system(system),
      op(op),
      setup(setup),
      device(device),
      walls(system, setup.reach),
      sweeper(with_exchange(system.block, make_sweeper(device, setup))),
      longest_queue_(system.has_moving_walls() ? longest_queue_with_moving_walls : longest_queue) {
  for (const Equation& equation : system.equations) set_initial_state(equation);
  if (op.network && !op.takes_steps()) {
    network_ = open_invariant_network(op, device);
    require_room_for(*network_, system, op.name);
  }
  imposed_.resize(system.size());
  for (int f = 0; f < system.size(); ++f) {
    const Regions* regions = system.equations[f].regions.get();
    for (int owner = 0; regions != nullptr && owner < regions->owner_count(); ++owner) {
      const auto [kind, data] = system.equations[f].condition_on(owner);
      const std::span<const Cut> cuts = regions->cuts(owner);
      if (kind != Wall::Kind::value || cuts.empty()) continue;
      outlines_.push_back({f, data.value.depends(on_cell) ? cuts : cuts.first(1), PointSampler(data.value),
                           data.value.depends(on_arguments)});
    }
  }
  note_outline_values(0);
  merge_across_processes(initial_extents);
  std::erase_if(outlines_, [](const OutlineValue& outline) { return !outline.is_moving; });
}

void Engine::note_outline_values(double at_time) {
  for (OutlineValue& outline : outlines_) {
    for (const Cut& cut : outline.cuts) {
      const double value = cut.read(outline.value, at_time);
      if (std::isfinite(value)) imposed_[outline.unknown].include({value, value});
    }
  }
}

/// The imposed values travel with the extents, so that a step costs one reduction.
void Engine::merge_across_processes(std::vector<Extent>& extents) {
  for (int f = 0; f < system.size(); ++f) imposed_[f].include(walls.values_so_far(f));
  if (system.block.processes.size() == 1) return;
  const std::size_t count = extents.size();
  extents.insert(extents.end(), imposed_.begin(), imposed_.end());
  system.block.processes.merge(extents);
  imposed_.assign(extents.begin() + count, extents.end());
  extents.resize(count);
}

int Engine::plane_of(int cell_data) {
  const auto [entry, is_new] = planes_.try_emplace(cell_data);
  if (is_new) {
    Plane plane = sweeper->make_plane();
    sweeper->write_rows(plane, 0, system.tree->cell_data_at(cell_data).cells.values);
    entry->second = sweeper->keep(std::move(plane));
  }
  return entry->second;
}

void Engine::set_initial_state(const Equation& equation) {
  const Grid& grid = setup.grid;
  const bool is_single = setup.precision == Precision::f32;
  const double largest = is_single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const Plane& plane = fields.emplace_back(sweeper->make_plane());
  Extent& extent = initial_extents.emplace_back();
  sample_in_bands(equation.initial.value, grid, 0, [&](int first_row, std::span<const double> values) {
    extent.include(extent_of(values));
    if (!(extent.magnitude() <= largest)) {
      const auto cell = static_cast<int>(
          std::ranges::find_if_not(values, [&](double value) { return std::abs(value) <= largest; }) -
          values.begin());
      throw InputError(
          equation.initial.where,
          fmt::format("the initial value at x = {:g}, y = {:g} is {:g}, which is not a finite {} number",
                      grid.centre(Axis::x, cell % grid.x.cells),
                      grid.centre(Axis::y, first_row + cell / grid.x.cells), values[cell],
                      is_single ? "f32" : "f64"));
    }
    sweeper->write_rows(plane, first_row, values);
  });
}

LoweredProgram& Engine::compile(std::span<const std::optional<Expr>> outputs, std::span<const Expr> watched,
                                const Operator& with) {
  if (!network_) return lowered(outputs, watched, with);
  std::vector all_outputs(outputs.begin(), outputs.end());
  std::vector all_watched(watched.begin(), watched.end());
  const std::vector<NetworkCall> calls = extract_network_calls(system, all_outputs, all_watched);
  LoweredProgram& program = lowered(all_outputs, all_watched, with);
  for (const NetworkCall& call : calls)
    calls_[&program].emplace_back(call, &lowered(call.outputs(), {}, with));
  return program;
}

LoweredProgram& Engine::lowered(std::span<const std::optional<Expr>> outputs, std::span<const Expr> watched,
                                const Operator& with) {
  LoweredProgram& lowered =
      programs_.emplace_back(lower(*system.tree, outputs, watched, with.stencils, setup.grid.spacing));
  for (Instruction& instruction : lowered.program.code) {
    if (auto* given = std::get_if<Given>(&instruction)) given->plane = plane_of(given->plane);
  }
  return lowered;
}

void Engine::push(Slots& slots, LoweredProgram& lowered, std::initializer_list<double> arguments) {
  if (queue_.size() == longest_queue_) finish(slots);
  if (const auto calls = calls_.find(&lowered); calls != calls_.end()) {
    for (const auto& [call, preparation] : calls->second) {
      finish(slots);
      Slots prepared = slots;
      push(prepared, *preparation, arguments);
      finish(prepared);
      call.complete(*network_, *sweeper, setup.grid, prepared, slots);
    }
  }
  note_outline_values(*arguments.begin());
  lowered.scalars.evaluate(arguments, scalars_);
  scalars_end_.push_back(scalars_.size());
  queue_.push_back({&lowered.program, {}, walls.at(*arguments.begin()), random_key});
}

std::vector<Extent> Engine::finish(Slots& slots) {
  for (std::size_t level = 0, begin = 0; level < queue_.size(); begin = scalars_end_[level++]) {
    queue_[level].scalars = std::span(scalars_).subspan(begin, scalars_end_[level] - begin);
  }
  std::vector<Extent> extents = sweeper->advance(slots, queue_);
  merge_across_processes(extents);
  queue_.clear();
  scalars_.clear();
  scalars_end_.clear();
  return extents;
}

void Engine::archive(Archive& archive) {
  archive("engine", fields, time, is_steady, imposed_, statistics.steps, statistics.rejected_steps,
          statistics.monotone_steps, statistics.operator_applications);
}

void Engine::diverge(int unknown, double at_time) const {
  throw Diverged(fmt::format("field \"{}\" diverged at t = {:.6g}", system.equations[unknown].name, at_time));
}

}  // namespace equipde
