#include "kernels/cpu/level_plan.hpp"

#include <algorithm>

namespace equipde::cpu {
namespace {

/// A value that several stages read is computed by each of them, if that takes no more operations than this.
constexpr int most_repeated_operations = 2;
constexpr int stencil_operations = 4;

/// A program's needed instructions with their kernels, one to a stage.
template <class T>
struct Draft {
  Draft(const Program& program, bool factor_stencils) : stage_of(program.code.size(), no_stage) {
    const std::vector<int> overhangs = margins(program);
    for (std::size_t value = 0; value < program.code.size(); ++value) {
      if (overhangs[value] < 0) continue;
      const Instruction instruction = renumbered(program.code[value], stage_of);
      Stage<T> stage{
          .instruction = instruction, .reads = operands(program, instruction), .overhang = overhangs[value]};
      const Stencil* stencil = nullptr;
      if (const auto* pointwise = std::get_if<Pointwise>(&instruction))
        stage.pointwise = pointwise_kernel<T>(pointwise->op);
      if (auto* combine = std::get_if<Combine>(&stage.instruction)) {
        if (combine->derivative) {
          stencil = &program.stencils[combine->derivative->stencil];
          if (factor_stencils && split_off_prefilter(stage, *stencil)) stencil = &Prefilter::laplacian();
          stage.weights.emplace(*stencil);
          stage.radius = stencil->radius();
          stage.carries = !is_small_laplacian(*stencil);
        }
        stage.combine = combine_kernel<T>(combine, stencil);
      }
      stage_of[value] = add(std::move(stage), stencil);
    }
  }

  StageId add(Stage<T> stage, const Stencil* stencil) {
    steps.push_back({stage.instruction, stencil});
    stages.push_back(std::move(stage));
    return static_cast<StageId>(stages.size()) - 1;
  }

  /// If the stencil has a prefilter, adds a stage for it and makes `stage` read that.
  bool split_off_prefilter(Stage<T>& stage, const Stencil& stencil) {
    const std::optional<Prefilter> filter = Prefilter::of(stencil);
    if (!filter) return false;
    Combine::Derivative& derivative = *std::get<Combine>(stage.instruction).derivative;
    derivative.source = add({.instruction = Combine{.derivative = derivative},
                             .reads = {{derivative.source, Prefilter::radius}},
                             .overhang = stage.overhang + 1,
                             .combine = combine_kernel<T>(nullptr, nullptr),
                             .weights = StencilWeights<T>(*filter),
                             .radius = Prefilter::radius,
                             .carries = true},
                            &stencil);
    *std::ranges::find(stage.reads, stencil.radius(), &Operand::radius) = {derivative.source, 1};
    return true;
  }

  std::vector<Stage<T>> stages;
  std::vector<Step> steps;
  std::vector<StageId> stage_of;  ///< By the program's values.
};

/// Which stages are computed within their readers. `needs_rows` starts with the results.
template <class T>
std::vector<bool> choose_inlined(const Draft<T>& draft, std::vector<bool> needs_rows) {
  const auto count = static_cast<StageId>(draft.stages.size());
  for (StageId id = 0; id < count; ++id) {
    const Step& step = draft.steps[id];
    needs_rows[id] = needs_rows[id] || !can_fuse(step);
    const auto* shift = std::get_if<Shift>(&step.instruction);
    for (const auto [read, radius] : draft.stages[id].reads)
      needs_rows[read] = needs_rows[read] || radius > 0 || shift != nullptr || !can_fuse(step);
  }
  std::vector<int> operations(count);
  for (StageId id = 0; id < count; ++id) {
    const Step& step = draft.steps[id];
    if (needs_rows[id] || std::holds_alternative<Uniform>(step.instruction) ||
        std::holds_alternative<Shift>(step.instruction))
      continue;
    operations[id] = step.stencil != nullptr ? stencil_operations : 1;
    for (const Operand& read : draft.stages[id].reads)
      operations[id] = std::min(operations[id] + operations[read.value], most_repeated_operations + 1);
  }

  constexpr StageId several = -2;
  std::vector<StageId> hosts(count, no_stage);  // The stage with rows whose loop reads each one.
  std::vector<bool> inlined(count);
  for (StageId id = count - 1; id >= 0; --id) {
    inlined[id] = !needs_rows[id] && (hosts[id] != several || operations[id] <= most_repeated_operations);
    const StageId host = inlined[id] ? hosts[id] : id;
    for (const auto [read, radius] : draft.stages[id].reads)
      hosts[read] = hosts[read] == no_stage || hosts[read] == host ? host : several;
  }
  return inlined;
}

}  // namespace

Instruction renumbered(Instruction instruction, std::span<const StageId> stage_of) {
  if (auto* pointwise = std::get_if<Pointwise>(&instruction)) {
    *pointwise = {pointwise->op, stage_of[pointwise->a], stage_of[pointwise->b]};
  } else if (auto* shift = std::get_if<Shift>(&instruction)) {
    shift->source = stage_of[shift->source];
  } else if (auto* combine = std::get_if<Combine>(&instruction)) {
    if (combine->base) combine->base = stage_of[*combine->base];
    if (combine->derivative) combine->derivative->source = stage_of[combine->derivative->source];
    for (auto& term : combine->terms) term.value = stage_of[term.value];
  }
  return instruction;
}

template <class T>
LevelPlan<T>::LevelPlan(const Program& program, bool factor_stencils) {
  const Draft<T> draft(program, factor_stencils);
  std::vector<bool> is_result(draft.stages.size());
  for (const auto& output : program.outputs) {
    outputs.push_back(output ? draft.stage_of[*output] : no_stage);
    if (output) is_result[outputs.back()] = true;
  }
  for (const ValueId value : program.watched) is_result[watched.emplace_back(draft.stage_of[value])] = true;

  const std::vector<bool> inlined = choose_inlined(draft, is_result);
  stages = draft.stages;
  for (StageId id = 0; id < std::ssize(stages); ++id) {
    Stage<T>& stage = stages[id];
    if (const auto* input = std::get_if<Input>(&stage.instruction))
      ghost_widths[input->slot] = std::max(ghost_widths[input->slot], stage.overhang);
    const bool gains =
        stage.carries || std::ranges::any_of(stage.reads, [&](Operand read) { return inlined[read.value]; });
    if (inlined[id]) {
      stage.is_inlined = true;
    } else if (gains && can_fuse(draft.steps[id])) {
      stage.fused = &fused_.emplace_back(draft.steps, id, inlined);
      stage.reads = stage.fused->reads();
      stage.radius = 0;
    }
  }
}

template struct LevelPlan<float>;
template struct LevelPlan<double>;

}  // namespace equipde::cpu
