#include "kernels/cpu/level_plan.hpp"

#include <algorithm>

namespace equipde::cpu {
namespace {

/// A value that several operations read is computed by each of them, if that takes no more vector
/// instructions than this.
constexpr int most_repeated_cost = 2;
constexpr int stencil_cost = 4;

/// A program's needed instructions with their kernels, one to an operation.
template <class T>
struct Draft {
  Draft(const Program& program, bool factor_stencils) : operation_of(program.code.size(), no_operation) {
    const std::vector<int> overhangs = margins(program);
    for (std::size_t value = 0; value < program.code.size(); ++value) {
      if (overhangs[value] < 0) continue;
      const Instruction instruction = renumbered(program.code[value], operation_of);
      Operation<T> operation{
          .instruction = instruction, .reads = operands(program, instruction), .overhang = overhangs[value]};
      const Stencil* stencil = nullptr;
      match(
          operation.instruction,
          [](const OneOf<Input, Uniform, Coordinate, Given, RandomFraction, Shift> auto&) {},
          [&](const Pointwise& pointwise) { operation.pointwise = pointwise_kernel<T>(pointwise.op); },
          [&](const Lookup& lookup) { operation.lookup = lookup_kernel<T>(lookup.slope); },
          [&](Combine& combine) {
            if (combine.derivative) {
              stencil = &program.stencils[combine.derivative->stencil];
              if (factor_stencils && split_off_prefilter(operation, *combine.derivative, *stencil))
                stencil = &Prefilter::laplacian();
              operation.weights.emplace(*stencil);
              operation.radius = stencil->radius();
              operation.carries = !is_small_laplacian(*stencil);
            }
            operation.combine = combine_kernel<T>(&combine, stencil);
          });
      operation_of[value] = add(std::move(operation), stencil);
    }
  }

  OperationId add(Operation<T> operation, const Stencil* stencil) {
    steps.push_back({operation.instruction, stencil});
    operations.push_back(std::move(operation));
    return static_cast<OperationId>(operations.size()) - 1;
  }

  /// If the stencil has a prefilter, adds an operation for it and makes `operation` read that.
  bool split_off_prefilter(Operation<T>& operation, Combine::Derivative& derivative, const Stencil& stencil) {
    const std::optional<Prefilter> filter = Prefilter::of(stencil);
    if (!filter) return false;
    derivative.source = add({.instruction = Combine{.derivative = derivative},
                             .reads = {{derivative.source, Prefilter::radius}},
                             .overhang = operation.overhang + 1,
                             .combine = combine_kernel<T>(nullptr, nullptr),
                             .weights = StencilWeights<T>(*filter),
                             .radius = Prefilter::radius,
                             .carries = true},
                            &stencil);
    *std::ranges::find(operation.reads, stencil.radius(), &Operand::radius) = {derivative.source, 1};
    return true;
  }

  std::vector<Operation<T>> operations;
  std::vector<Step> steps;
  std::vector<OperationId> operation_of;  ///< By the program's values.
};

/// Of computing a step within a fused loop, its operands apart.
int own_cost(const Step& step) {
  return match<int>(
      step.instruction,
      [](const OneOf<Input, Uniform, Coordinate, Given, RandomFraction, Shift> auto&) { return 0; },
      [&](const OneOf<Pointwise, Lookup, Combine> auto&) {
        return step.stencil != nullptr ? stencil_cost : 1;
      });
}

/// Which operations are computed within their readers. `needs_rows` starts with the results.
template <class T>
std::vector<bool> choose_inlined(const Draft<T>& draft, std::vector<bool> needs_rows) {
  const auto count = static_cast<OperationId>(draft.operations.size());
  for (OperationId id = 0; id < count; ++id) {
    const Step& step = draft.steps[id];
    needs_rows[id] = needs_rows[id] || !can_fuse(step);
    for (const auto [read, radius] : draft.operations[id].reads)
      needs_rows[read] = needs_rows[read] || radius > 0 || !can_fuse(step);
  }
  std::vector<int> costs(count);
  for (OperationId id = 0; id < count; ++id) {
    if (needs_rows[id]) continue;
    costs[id] = own_cost(draft.steps[id]);
    for (const Operand& read : draft.operations[id].reads)
      costs[id] = std::min(costs[id] + costs[read.value], most_repeated_cost + 1);
  }

  constexpr OperationId several = -2;
  std::vector<OperationId> hosts(count, no_operation);  // The operation with rows whose loop reads each one.
  std::vector<bool> inlined(count);
  for (OperationId id = count - 1; id >= 0; --id) {
    inlined[id] = !needs_rows[id] && (hosts[id] != several || costs[id] <= most_repeated_cost);
    const OperationId host = inlined[id] ? hosts[id] : id;
    for (const auto [read, radius] : draft.operations[id].reads)
      hosts[read] = hosts[read] == no_operation || hosts[read] == host ? host : several;
  }
  return inlined;
}

}  // namespace

RowSource row_source_of(const Instruction& instruction) {
  return match<RowSource>(
      instruction, [](const Input&) { return RowSource::input_plane; },
      [](const Given&) { return RowSource::given_plane; }, [](const Uniform&) { return RowSource::one_row; },
      [](const Coordinate& coordinate) {
        return coordinate.axis == Axis::x ? RowSource::one_row : RowSource::computed;
      },
      [](const OneOf<RandomFraction, Shift, Pointwise, Lookup, Combine> auto&) {
        return RowSource::computed;
      });
}

Instruction renumbered(Instruction instruction, std::span<const OperationId> operation_of) {
  match(
      instruction, [](const OneOf<Input, Uniform, Coordinate, Given, RandomFraction> auto&) {},
      [&](OneOf<Shift, Lookup> auto& reader) { reader.source = operation_of[reader.source]; },
      [&](Pointwise& pointwise) {
        pointwise = {pointwise.op, operation_of[pointwise.a], operation_of[pointwise.b]};
      },
      [&](Combine& combine) {
        if (combine.base) combine.base = operation_of[*combine.base];
        if (combine.derivative) combine.derivative->source = operation_of[combine.derivative->source];
        for (auto& term : combine.terms) term.value = operation_of[term.value];
      });
  return instruction;
}

template <class T>
LevelPlan<T>::LevelPlan(const Program& program, bool factor_stencils) {
  const Draft<T> draft(program, factor_stencils);
  std::vector<bool> is_result(draft.operations.size());
  for (const auto& output : program.outputs) {
    outputs.push_back(output ? draft.operation_of[*output] : no_operation);
    if (output) is_result[outputs.back()] = true;
  }
  for (const ValueId value : program.watched)
    is_result[watched.emplace_back(draft.operation_of[value])] = true;

  const std::vector<bool> inlined = choose_inlined(draft, is_result);
  operations = draft.operations;
  for (OperationId id = 0; id < std::ssize(operations); ++id) {
    Operation<T>& operation = operations[id];
    if (const auto slot = input_slot(operation.instruction))
      ghost_widths[*slot] = std::max(ghost_widths[*slot], operation.overhang);
    const bool gains = operation.carries || std::ranges::any_of(operation.reads, [&](Operand read) {
                         return inlined[read.value];
                       });
    if (inlined[id]) {
      operation.is_inlined = true;
    } else if (gains && can_fuse(draft.steps[id])) {
      operation.fused = &fused_.emplace_back(draft.steps, id, inlined);
      operation.reads = operation.fused->reads();
      operation.radius = 0;
    }
  }
}

template struct LevelPlan<float>;
template struct LevelPlan<double>;

}  // namespace equipde::cpu
