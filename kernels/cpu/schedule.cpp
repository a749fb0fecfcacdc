#include "kernels/cpu/schedule.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace equipde::cpu {
namespace {

/// Chains the levels: each one's inputs are the operations that the one before left in the slots.
template <class T>
class Unroller {
 public:
  explicit Unroller(std::vector<Operation<T>>& operations) : operations_(operations) {}

  /// Returns where each of the plan's operations went.
  std::vector<OperationId> append(const LevelPlan<T>& plan, int level) {
    for (const auto& [slot, width] : plan.ghost_widths) {
      if (level == 0) slots_[slot] = push({.instruction = Input{slot}});
      if (width > 0) extend({level, slot, width});
    }
    std::vector<OperationId> operation_of;
    for (const Operation<T>& planned : plan.operations) {
      if (const auto slot = input_slot(planned.instruction)) {
        operation_of.push_back(slots_.at(*slot));
      } else if (planned.is_inlined) {
        operation_of.push_back(no_operation);
      } else {
        Operation<T> operation = planned;
        operation.instruction = renumbered(planned.instruction, operation_of);
        for (Operand& read : operation.reads) read.value = operation_of[read.value];
        operation.level = level;
        operation_of.push_back(push(std::move(operation)));
      }
    }
    slots_.clear();
    for (int slot = 0; slot < std::ssize(plan.outputs); ++slot) {
      if (plan.outputs[slot] != no_operation) slots_[slot] = operation_of[plan.outputs[slot]];
    }
    return operation_of;
  }

 private:
  OperationId push(Operation<T> operation) {
    operations_.push_back(std::move(operation));
    return static_cast<OperationId>(operations_.size()) - 1;
  }

  void extend(const Operation<T>::Extension& extension) {
    OperationId& holder = slots_.at(extension.unknown);
    // Cells past the walls that already mean something else are left alone, and a copy gets the ghosts.
    if (operations_[holder].extension || operations_[holder].overhang > 0 ||
        operations_[holder].source == RowSource::given_plane) {
      const Combine copy{.base = holder};
      holder = push({.instruction = copy,
                     .reads = {{holder, 0}},
                     .level = extension.level,
                     .combine = combine_kernel<T>(&copy, nullptr)});
    }
    operations_[holder].extension = extension;
  }

  std::vector<Operation<T>>& operations_;
  std::map<int, OperationId> slots_;
};

/// Works back from the results to what each operation must produce, and to when its rows die.
template <class T>
void trace_needs(std::vector<Operation<T>>& operations) {
  std::vector<OperationId> last_reader(operations.size(), no_operation);
  for (auto id = static_cast<OperationId>(operations.size()) - 1; id >= 0; --id) {
    Operation<T>& operation = operations[id];
    if (operation.margin < 0) continue;
    if (last_reader[id] == no_operation) last_reader[id] = id;
    if (operation.extension)
      operation.kept_from = std::min(operation.kept_from, operation.margin - operation.extension->width);
    if (operation.has_own_rows()) operations[last_reader[id]].last_reader_of.push_back(id);

    for (const auto [read, radius] : operation.reads) {
      const int next_row = operation.margin - std::min(radius, 1);  // wider stencils carry the rest
      operations[read].margin = std::max(operations[read].margin, operation.margin + radius);
      operations[read].kept_from =
          last_reader[read] == no_operation ? next_row : std::min(operations[read].kept_from, next_row);
      last_reader[read] = std::max(last_reader[read], id);
    }
  }
}

}  // namespace

template <class T>
Schedule<T>::Schedule(std::span<const LevelPlan<T>* const> levels) {
  Unroller<T> unroller(operations);
  std::vector<OperationId> operation_of;
  for (int level = 0; level < std::ssize(levels); ++level)
    operation_of = unroller.append(*levels[level], level);

  const LevelPlan<T>& last = *levels.back();
  for (const OperationId output : last.outputs) {
    outputs.push_back(output != no_operation ? operation_of[output] : no_operation);
    if (output == no_operation || operations[outputs.back()].is_input()) continue;
    operations[outputs.back()].margin = 0;
    operations[outputs.back()].stored_to.push_back(static_cast<int>(outputs.size()) - 1);
  }
  for (const ValueId value : last.watched) {
    operations[operation_of[value]].margin = 0;
    operations[operation_of[value]].watched_as.push_back(watched_count++);
  }
  trace_needs(operations);
  for (const auto& operation : operations) margin = std::max(margin, operation.margin);
}

template struct Schedule<float>;
template struct Schedule<double>;

}  // namespace equipde::cpu
