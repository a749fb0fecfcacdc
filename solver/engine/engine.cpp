#include "solver/engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "data/error.hpp"
#include "solver/devices/block_sweeper.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

/// Walls that move need their own ghosts at every level, which limits how many levels wait.
constexpr std::size_t longest_queue_with_moving_walls = 32;
constexpr std::size_t longest_queue = 8192;

}  // namespace

Engine::Engine(const System& system, const StencilOperator& op, const SweeperSetup& setup, Device device)
    : system(system),
      op(op),
      setup(setup),
      device(device),
      walls(system, setup.reach),
      sweeper(with_exchange(system.block, make_sweeper(device, setup))),
      sums_(system.integrands.size()),
      longest_queue_(system.has_moving_walls() ? longest_queue_with_moving_walls : longest_queue) {
  for (const Equation& equation : system.equations) set_initial_state(equation);
  imposed_.resize(system.size());
  static_cast<void>(walls.at(0, present_sums()));
  for (int f = 0; f < system.size(); ++f) {
    const Regions* regions = system.equations[f].regions.get();
    for (int owner = 0; regions != nullptr && owner < regions->owner_count(); ++owner) {
      const WallCondition condition = system.equations[f].condition_on(owner);
      const Located<Expr>& data = condition.data;
      const std::span<const Cut> cuts = regions->cuts(owner);
      if (condition.kind != Wall::Kind::value || cuts.empty()) continue;
      outlines_.push_back({f, data.value.depends(on_cell) ? cuts : cuts.first(1),
                           PointSampler(data.value, sums_), data.value.depends(on_arguments | on_sums)});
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

CompiledLevel& Engine::compile(std::span<const std::optional<Expr>> outputs, std::span<const Expr> watched,
                               const StencilOperator& with) {
  Tree& tree = *system.tree;
  std::vector own_outputs(outputs.begin(), outputs.end());
  std::vector own_watched(watched.begin(), watched.end());
  std::vector<Expr*> values;
  for (std::optional<Expr>& output : own_outputs) {
    if (output) values.push_back(&*output);
  }
  for (Expr& value : own_watched) values.push_back(&value);
  std::vector<NodeId> roots(values.size());
  std::ranges::transform(values, roots.begin(), &Expr::id);

  CompiledLevel level;
  std::map<NodeId, Expr> results;
  level.calls = compile_calls(roots, results, with);
  for (Expr* value : values) {
    if (value->depends(on_whole_planes)) *value = substituted(*value, results);
  }
  place_definitions(values, level, with);
  level.lowered = lower(tree, own_outputs, own_watched, with.stencils, setup.grid.spacing,
                        std::bind_front(&Engine::plane_of, this));

  level.has_walls = system.boundary_sums.empty() || reach(level.lowered.program) > 0;
  std::set<int> sums;
  if (level.has_walls) sums = system.boundary_sums;
  for (const NodeId id : tree.below(roots)) {
    if (tree[id].kind == Node::Kind::sum) sums.insert(tree[id].index);
  }
  level.sums.assign(sums.begin(), sums.end());
  return levels_.emplace_back(std::move(level));
}

/// Gives each whole-plane result below the roots a slot that nothing else reads, in `results`.
std::vector<CompiledLevel::Call> Engine::compile_calls(std::span<const NodeId> roots,
                                                       std::map<NodeId, Expr>& results,
                                                       const StencilOperator& with) {
  Tree& tree = *system.tree;
  int next_slot = system.size();
  std::map<std::pair<NodeId, int>, std::vector<NodeId>> by_operand;  // which comes after all that it contains
  for (const NodeId id : tree.below(roots)) {
    const Node& node = tree[id];
    if (node.kind == Node::Kind::slot && node.index < System::first_walled_slot)
      next_slot = std::max(next_slot, node.index + 1);
    if (node.kind == Node::Kind::whole_plane) by_operand[{node.a, node.operation()}].push_back(id);
  }
  std::vector<CompiledLevel::Call> calls;
  for (const auto& [operand_and_operation, nodes] : by_operand) {
    const auto [operand, operation] = operand_and_operation;
    std::vector<std::optional<Expr>> prepared(1 + Node::results_per_operation);
    prepared.front() = substituted({&tree, operand}, results);
    std::map<int, int> slots;
    for (const NodeId id : nodes) {
      prepared[1 + tree[id].result()] = Expr{&tree, id}.b();
      slots[tree[id].result()] = next_slot;
      results[id] = tree.slot(next_slot++);
    }
    calls.push_back({&system.operation(operation), &compile(prepared, {}, with), std::move(slots)});
  }
  return calls;
}

void Engine::place_definitions(std::span<Expr* const> values, CompiledLevel& level,
                               const StencilOperator& with) {
  if (system.walled.empty()) return;
  Tree& tree = *system.tree;
  const int count = static_cast<int>(system.walled.size());
  std::map<NodeId, Expr> places;
  for (const Expr* value : values) {
    for (const int slot : slots_in(*value)) {
      const int walled = slot - System::first_walled_slot;
      if (slot < system.size()) continue;
      places[tree.slot(slot).id] = tree.slot(walled < 0 ? slot + count : system.size() + walled);
      if (walled < 0) continue;
      level.definitions.resize(count);
      const std::optional definition = system.definitions[system.walled[walled]].value.value;
      if (level.definitions[walled] == nullptr)
        level.definitions[walled] = &compile({&definition, 1}, {}, with);
    }
  }
  if (level.definitions.empty()) return;
  for (Expr* value : values) *value = substituted(*value, places);
}

void Engine::push(Slots& slots, CompiledLevel& level, std::initializer_list<double> arguments) {
  const double at_time = *arguments.begin();
  const bool waits = !level.sums.empty() || !level.calls.empty() || !level.definitions.empty();
  if (waits || queue_.size() == longest_queue_) finish(slots);
  Slots defined(level.definitions.size());
  for (std::size_t i = 0; i < defined.size(); ++i) {
    if (level.definitions[i] != nullptr) defined[i] = result_of(slots, *level.definitions[i], at_time);
  }
  for (const int sum : level.sums) sums_[sum] = integral(slots, sum, at_time);
  run_calls(slots, level, arguments);
  if (!defined.empty()) slots.insert(slots.begin() + system.size(), defined.begin(), defined.end());

  if (level.has_walls) note_outline_values(at_time);
  level.lowered.scalars.evaluate(arguments, scalars_, sums_);
  scalars_end_.push_back(scalars_.size());
  queue_.push_back(
      {&level.lowered.program, {}, level.has_walls ? walls.at(at_time, sums_) : nullptr, random_key});
}

void Engine::run_calls(Slots& slots, const CompiledLevel& level, std::initializer_list<double> arguments) {
  for (const CompiledLevel::Call& call : level.calls) {
    Slots planes = slots;
    push(planes, *call.preparation, arguments);
    push(planes, *call.operation, *arguments.begin());
    for (const auto& [result, slot] : call.slots) {
      slots.resize(std::max<std::size_t>(slots.size(), slot + 1));
      slots[slot] = planes[1 + result];
    }
  }
}

void Engine::push(Slots& slots, PlaneOperation& operation, double at_time) {
  finish(slots);
  operation.apply(*sweeper, slots, at_time);
}

Plane Engine::result_of(Slots slots, CompiledLevel& level, double at_time) {
  push(slots, level, {at_time});
  finish(slots);
  return slots.front();
}

Plane Engine::evaluate(Slots slots, Expr value, double at_time) {
  const std::optional output = value;
  if (!evaluations_.contains(value.id)) evaluations_[value.id] = &compile({&output, 1}, {}, op);
  return result_of(std::move(slots), *evaluations_[value.id], at_time);
}

std::span<const double> Engine::present_sums() {
  for (const int sum : system.boundary_sums) sums_[sum] = integral(fields, sum, time);
  return sums_;
}

double Engine::integral(const Slots& slots, int index, double at_time) {
  const Plane plane = evaluate(slots, system.integrands.at(index).value, at_time);
  const Block& block = system.block;
  std::vector<double> rows(block.own.size());
  sweeper->sum_rows(plane, block.own.begin, rows);
  return block.sum_over_rows(rows) * block.grid.spacing * block.grid.spacing;
}

std::vector<Extent> Engine::finish(Slots& slots) {
  if (queue_.empty()) return {};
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
  for (int f = 0; f < system.size(); ++f) archive(field_entry(system.equations[f].name), fields[f]);
  archive("time", time);
  archive("is_steady", is_steady);
  archive("counters/steps", statistics.steps);
  archive("counters/rejected_steps", statistics.rejected_steps);
  archive("counters/monotone_steps", statistics.monotone_steps);
  archive("counters/operator_applications", statistics.operator_applications);
  archive("method/imposed_values", imposed_);
}

void Engine::start_from_present_fields() {
  std::vector<Expr> unknowns(system.size());
  for (int f = 0; f < system.size(); ++f) unknowns[f] = system.tree->slot(f);
  const std::vector<std::optional<Expr>> unchanged(unknowns.begin(), unknowns.end());
  push(fields, compile(unchanged, unknowns, op), {time});
  const std::vector<Extent> present = finish(fields);
  for (int f = 0; f < system.size(); ++f) initial_extents[f].include(present[f]);
}

void Engine::diverge(int unknown, double at_time) const {
  throw Diverged(fmt::format("field \"{}\" diverged at t = {:.6g}", system.equations[unknown].name, at_time));
}

}  // namespace equipde
