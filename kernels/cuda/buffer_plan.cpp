#include "kernels/cuda/buffer_plan.hpp"

#include <algorithm>

namespace equipde::cuda {
namespace {

constexpr int unassigned = -1;

int count_scalars(const Instruction& instruction) {
  if (const auto* uniform = std::get_if<Uniform>(&instruction)) return uniform->scalar + 1;
  int count = 0;
  if (const auto* combine = std::get_if<Combine>(&instruction)) {
    if (combine->derivative) count = combine->derivative->weight + 1;
    for (const auto& term : combine->terms) count = std::max(count, term.weight + 1);
  }
  return count;
}

void find_reads(const Program& program, BufferPlan& plan) {
  plan.slot_count = std::max<int>(1, std::ssize(program.outputs));
  for (ValueId value = 0; value < std::ssize(program.code); ++value) {
    if (plan.margins[value] < 0) continue;
    const auto* input = std::get_if<Input>(&program.code[value]);
    if (input != nullptr) plan.slot_count = std::max(plan.slot_count, input->slot + 1);
    const auto* given = std::get_if<Given>(&program.code[value]);
    if (given != nullptr && std::ranges::count(plan.given, given->plane) == 0)
      plan.given.push_back(given->plane);
    plan.scalar_count = std::max(plan.scalar_count, count_scalars(program.code[value]));
  }
  plan.slot_margins.assign(plan.slot_count, -1);
  plan.slot_is_read.assign(plan.slot_count, false);

  const auto read = [&](ValueId value, int radius) {
    if (const auto* input = std::get_if<Input>(&program.code[value])) {
      plan.slot_is_read[input->slot] = true;
      plan.slot_margins[input->slot] = std::max(plan.slot_margins[input->slot], plan.margins[value]);
    } else if (radius > 0 && !std::holds_alternative<Given>(program.code[value])) {
      plan.scratch[value] = unassigned;
    }
  };
  for (ValueId value = 0; value < std::ssize(program.code); ++value) {
    if (plan.margins[value] < 0) continue;
    for (const Operand& operand : operands(program, program.code[value])) read(operand.value, operand.radius);
  }
  for (const ValueId value : program.watched) read(value, 0);
}

void assign_buffers(const Program& program, BufferPlan& plan) {
  auto& next = plan.next;
  next.assign(plan.slot_count, unassigned);
  const auto is_free = [&](int buffer) { return std::ranges::find(next, buffer) == next.end(); };
  const auto add_buffer = [&] {
    next.push_back(unassigned);
    return plan.buffer_count() - 1;
  };
  const auto add_fixed_buffer = [&] {
    next.push_back(plan.buffer_count());
    return next.back();
  };
  for (std::size_t i = 0; i < plan.given.size(); ++i) add_fixed_buffer();

  // An input keeps its buffer. If a second slot takes the same input, that one gets a copy.
  for (int slot = 0; slot < std::ssize(program.outputs); ++slot) {
    if (!program.outputs[slot]) continue;
    const auto* input = std::get_if<Input>(&program.code[*program.outputs[slot]]);
    if (input != nullptr && is_free(input->slot)) next[slot] = input->slot;
  }

  // An output overwrites an input that nobody keeps, provided that only each cell's own thread reads it.
  for (int slot = 0; slot < std::ssize(program.outputs); ++slot) {
    if (!program.outputs[slot] || next[slot] != unassigned) continue;
    int buffer = 0;
    while (buffer < plan.slot_count && !(is_free(buffer) && plan.slot_margins[buffer] <= 0)) ++buffer;
    if (buffer == plan.slot_count) buffer = add_buffer();
    next[slot] = buffer;
    plan.written[buffer] = *program.outputs[slot];
  }

  for (auto& [value, buffer] : plan.scratch) buffer = add_fixed_buffer();
  for (int buffer = 0; buffer < plan.buffer_count(); ++buffer) {
    if (is_free(buffer)) *std::ranges::find(next, unassigned) = buffer;
  }
}

}  // namespace

std::optional<int> BufferPlan::loaded_buffer(const Instruction& instruction) const {
  if (const auto* input = std::get_if<Input>(&instruction)) return input->slot;
  const auto* kept = std::get_if<Given>(&instruction);
  if (kept == nullptr) return std::nullopt;
  return slot_count + static_cast<int>(std::ranges::find(given, kept->plane) - given.begin());
}

BufferPlan plan_buffers(const Program& program) {
  BufferPlan plan{.reach = reach(program), .margins = margins(program)};
  find_reads(program, plan);
  assign_buffers(program, plan);
  return plan;
}

}  // namespace equipde::cuda
