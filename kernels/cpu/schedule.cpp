#include "kernels/cpu/schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace equipde::cpu {
namespace {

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

/// Chains the levels: each one's inputs are the stages that the one before left in the slots.
template <class T>
class Unroller {
 public:
  Unroller(std::vector<Stage<T>>& stages, bool factor_stencils)
      : stages_(stages), factor_stencils_(factor_stencils) {}

  /// Returns the stage of each of the program's values.
  std::vector<StageId> append(const Program& program, int level) {
    const std::vector<int> overhangs = margins(program);
    std::vector<StageId> stage_of(program.code.size(), no_stage);
    std::map<int, int> ghost_widths;
    for (std::size_t value = 0; value < program.code.size(); ++value) {
      if (const auto* input = std::get_if<Input>(&program.code[value]); input && overhangs[value] >= 0) {
        ghost_widths[input->slot] = std::max(ghost_widths[input->slot], overhangs[value]);
      }
    }
    for (const auto& [slot, width] : ghost_widths) {
      if (level == 0) slots_[slot] = add(program, Input{slot}, level, 0);
      if (width > 0) extend(program, {level, slot, width});
    }
    for (std::size_t value = 0; value < program.code.size(); ++value) {
      if (overhangs[value] < 0) continue;
      const auto* input = std::get_if<Input>(&program.code[value]);
      stage_of[value] =
          input ? slots_.at(input->slot)
                : add(program, renumbered(program.code[value], stage_of), level, overhangs[value]);
    }
    slots_.clear();
    for (int slot = 0; slot < std::ssize(program.outputs); ++slot) {
      if (program.outputs[slot]) slots_[slot] = stage_of[*program.outputs[slot]];
    }
    return stage_of;
  }

 private:
  StageId push(Stage<T> stage) {
    stages_.push_back(std::move(stage));
    return static_cast<StageId>(stages_.size()) - 1;
  }

  StageId add(const Program& program, const Instruction& instruction, int level, int overhang) {
    Stage<T> stage{.instruction = instruction,
                   .reads = operands(program, instruction),
                   .level = level,
                   .overhang = overhang};
    if (const auto* pointwise = std::get_if<Pointwise>(&instruction)) {
      if (!absorb(stage, *pointwise, true) && !absorb(stage, *pointwise, false))
        stage.pointwise = pointwise_kernel<T>(pointwise->op);
    }
    auto* combine = std::get_if<Combine>(&stage.instruction);
    if (combine == nullptr) return push(std::move(stage));

    const Stencil* stencil = combine->derivative ? &program.stencils[combine->derivative->stencil] : nullptr;
    if (stencil != nullptr) {
      if (const auto& filter = prefilter_of(*stencil)) {
        Operand& source = *std::ranges::find(stage.reads, stencil->radius(), &Operand::radius);
        source = {add_prefilter(*filter, *combine->derivative, level, overhang + 1), 1};
        combine->derivative->source = source.value;
        stencil = &Prefilter::laplacian();
      }
      stage.weights.emplace(*stencil);
      stage.radius = stencil->radius();
      stage.carries = !is_small_laplacian(*stencil);
    }
    stage.combine = combine_kernel<T>(combine, stencil);
    return push(std::move(stage));
  }

  /// Lets a stage compute one of its operands itself, whose own stage is dropped if nothing else reads it.
  bool absorb(Stage<T>& stage, const Pointwise& outer, bool first) const {
    const Stage<T>& operand = stages_[first ? outer.a : outer.b];
    if (operand.pointwise == nullptr || operand.level != stage.level || outer.a == outer.b) return false;
    const auto& inner = std::get<Pointwise>(operand.instruction);
    if (!can_pair(outer.op) || !can_pair(inner.op)) return false;
    stage.pair = pair_kernel<T>(outer.op, inner.op, first);
    stage.reads = {{inner.a, 0}, {inner.b, 0}, {first ? outer.b : outer.a, 0}};
    return true;
  }

  const std::optional<Prefilter>& prefilter_of(const Stencil& stencil) {
    const auto [entry, is_new] = prefilters_.try_emplace(&stencil);
    if (is_new && factor_stencils_) entry->second = Prefilter::of(stencil);
    return entry->second;
  }

  StageId add_prefilter(const Prefilter& filter, const Combine::Derivative& derivative, int level,
                        int overhang) {
    return push({.instruction = Combine{.derivative = derivative},
                 .reads = {{derivative.source, Prefilter::radius}},
                 .level = level,
                 .overhang = overhang,
                 .combine = combine_kernel<T>(nullptr, nullptr),
                 .weights = StencilWeights<T>(filter),
                 .radius = Prefilter::radius,
                 .carries = true});
  }

  void extend(const Program& program, const Stage<T>::Extension& extension) {
    StageId& holder = slots_.at(extension.unknown);
    // Cells past the walls that already mean something else are left alone, and a copy gets the ghosts.
    if (stages_[holder].extension || stages_[holder].overhang > 0 ||
        std::holds_alternative<Given>(stages_[holder].instruction)) {
      holder = add(program, Combine{.base = holder}, extension.level, 0);
    }
    stages_[holder].extension = extension;
  }

  std::vector<Stage<T>>& stages_;
  bool factor_stencils_;
  std::map<int, StageId> slots_;
  std::map<const Stencil*, std::optional<Prefilter>> prefilters_;
};

/// Works back from the results to what each stage must produce, and to when its rows die.
template <class T>
void trace_needs(std::vector<Stage<T>>& stages) {
  std::vector<StageId> last_reader(stages.size(), no_stage);
  for (auto id = static_cast<StageId>(stages.size()) - 1; id >= 0; --id) {
    Stage<T>& stage = stages[id];
    if (stage.margin < 0) continue;
    if (last_reader[id] == no_stage) last_reader[id] = id;
    if (stage.extension) stage.kept_from = std::min(stage.kept_from, stage.margin - stage.extension->width);
    if (stage.has_own_rows()) stages[last_reader[id]].last_reader_of.push_back(id);

    for (const auto [read, radius] : stage.reads) {
      const int next_row = stage.margin - std::min(radius, 1);  // wider stencils carry the rest
      stages[read].margin = std::max(stages[read].margin, stage.margin + radius);
      stages[read].kept_from =
          last_reader[read] == no_stage ? next_row : std::min(stages[read].kept_from, next_row);
      last_reader[read] = std::max(last_reader[read], id);
    }
  }
}

}  // namespace

template <class T>
Schedule<T>::Schedule(std::span<const Program* const> programs, bool factor_stencils) {
  Unroller<T> unroller(stages, factor_stencils);
  std::vector<StageId> stage_of;
  for (int level = 0; level < std::ssize(programs); ++level)
    stage_of = unroller.append(*programs[level], level);

  const Program& last = *programs.back();
  for (const auto& output : last.outputs) {
    outputs.push_back(output ? stage_of[*output] : no_stage);
    if (!output || stages[outputs.back()].is_input()) continue;
    stages[outputs.back()].margin = 0;
    stages[outputs.back()].stored_to.push_back(static_cast<int>(outputs.size()) - 1);
  }
  for (const ValueId value : last.watched) {
    stages[stage_of[value]].margin = 0;
    stages[stage_of[value]].watched_as.push_back(watched_count++);
  }
  trace_needs(stages);
  for (const auto& stage : stages) margin = std::max(margin, stage.margin);
}

template struct Schedule<float>;
template struct Schedule<double>;

}  // namespace equipde::cpu
