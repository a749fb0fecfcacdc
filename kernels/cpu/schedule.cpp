#include "kernels/cpu/schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace equipde::cpu {
namespace {

/// Chains the levels: each one's inputs are the stages that the one before left in the slots.
template <class T>
class Unroller {
 public:
  explicit Unroller(std::vector<Stage<T>>& stages) : stages_(stages) {}

  /// Returns where each of the plan's stages went.
  std::vector<StageId> append(const LevelPlan<T>& plan, int level) {
    for (const auto& [slot, width] : plan.ghost_widths) {
      if (level == 0) slots_[slot] = push({.instruction = Input{slot}});
      if (width > 0) extend({level, slot, width});
    }
    std::vector<StageId> stage_of;
    for (const Stage<T>& planned : plan.stages) {
      if (const auto* input = std::get_if<Input>(&planned.instruction)) {
        stage_of.push_back(slots_.at(input->slot));
      } else if (planned.is_inlined) {
        stage_of.push_back(no_stage);
      } else {
        Stage<T> stage = planned;
        stage.instruction = renumbered(planned.instruction, stage_of);
        for (Operand& read : stage.reads) read.value = stage_of[read.value];
        stage.level = level;
        stage_of.push_back(push(std::move(stage)));
      }
    }
    slots_.clear();
    for (int slot = 0; slot < std::ssize(plan.outputs); ++slot) {
      if (plan.outputs[slot] != no_stage) slots_[slot] = stage_of[plan.outputs[slot]];
    }
    return stage_of;
  }

 private:
  StageId push(Stage<T> stage) {
    stages_.push_back(std::move(stage));
    return static_cast<StageId>(stages_.size()) - 1;
  }

  void extend(const Stage<T>::Extension& extension) {
    StageId& holder = slots_.at(extension.unknown);
    // Cells past the walls that already mean something else are left alone, and a copy gets the ghosts.
    if (stages_[holder].extension || stages_[holder].overhang > 0 ||
        std::holds_alternative<Given>(stages_[holder].instruction)) {
      const Combine copy{.base = holder};
      holder = push({.instruction = copy,
                     .reads = {{holder, 0}},
                     .level = extension.level,
                     .combine = combine_kernel<T>(&copy, nullptr)});
    }
    stages_[holder].extension = extension;
  }

  std::vector<Stage<T>>& stages_;
  std::map<int, StageId> slots_;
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
Schedule<T>::Schedule(std::span<const LevelPlan<T>* const> levels) {
  Unroller<T> unroller(stages);
  std::vector<StageId> stage_of;
  for (int level = 0; level < std::ssize(levels); ++level) stage_of = unroller.append(*levels[level], level);

  const LevelPlan<T>& last = *levels.back();
  for (const StageId output : last.outputs) {
    outputs.push_back(output != no_stage ? stage_of[output] : no_stage);
    if (output == no_stage || stages[outputs.back()].is_input()) continue;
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
