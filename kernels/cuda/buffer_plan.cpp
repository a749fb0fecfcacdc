#include "kernels/cuda/buffer_plan.hpp"

#include <algorithm>

namespace equipde::cuda {
namespace {

constexpr int unassigned = -1;

int count_scalars(const Instruction& instruction) {
  return match<int>(
      instruction,
      [](const OneOf<Input, Coordinate, Given, RandomFraction, Shift, Pointwise, Lookup> auto&) { return 0; },
      [](const Uniform& uniform) { return uniform.scalar + 1; },
      [](const Combine& combine) {
        int count = combine.derivative ? combine.derivative->weight + 1 : 0;
        for (const auto& term : combine.terms) count = std::max(count, term.weight + 1);
        return count;
      });
}

void find_reads(const Program& program, BufferPlan& plan) {
  plan.slot_count = std::max<int>(1, std::ssize(program.outputs));
  for (ValueId value = 0; value < std::ssize(program.code); ++value) {
    if (plan.margins[value] < 0) continue;
    if (const auto slot = input_slot(program.code[value]))
      plan.slot_count = std::max(plan.slot_count, *slot + 1);
    const auto plane = given_plane(program.code[value]);
    if (plane && std::ranges::count(plan.given, *plane) == 0) plan.given.push_back(*plane);
    plan.scalar_count = std::max(plan.scalar_count, count_scalars(program.code[value]));
  }
  plan.slot_margins.assign(plan.slot_count, -1);
  plan.slot_is_read.assign(plan.slot_count, false);

  const auto read = [&](ValueId value, int radius) {
    if (const auto slot = input_slot(program.code[value])) {
      plan.slot_is_read[*slot] = true;
      plan.slot_margins[*slot] = std::max(plan.slot_margins[*slot], plan.margins[value]);
    } else if (radius > 0 && !given_plane(program.code[value])) {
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
    const auto from = input_slot(program.code[*program.outputs[slot]]);
    if (from && is_free(*from)) next[slot] = *from;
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

/// A short program with one window of up to nine rows, or a longer one whose windows have three. The limits
/// come from the assembler's reports on the examples.
bool is_light(const Program& program, const BufferPlan& plan) {
  const auto windows = std::ranges::count_if(plan.slot_margins, [](int margin) { return margin > 0; });
  if (plan.reach <= 1) return program.code.size() <= 32;
  return program.stencils.size() <= 1 && plan.reach <= 4 && windows <= 1 && program.code.size() <= 16;
}

}  // namespace

std::optional<int> BufferPlan::loaded_buffer(const Instruction& instruction) const {
  const auto plane = given_plane(instruction);
  if (!plane) return input_slot(instruction);
  return slot_count + static_cast<int>(std::ranges::find(given, *plane) - given.begin());
}

BufferPlan plan_buffers(const Program& program) {
  BufferPlan plan{.reach = reach(program), .margins = margins(program)};
  find_reads(program, plan);
  assign_buffers(program, plan);
  plan.is_light = is_light(program, plan);
  return plan;
}

}  // namespace equipde::cuda
