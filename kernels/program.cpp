#include "kernels/program.hpp"

#include <algorithm>

namespace equipde {

std::vector<Operand> operands(const Program& program, const Instruction& instruction) {
  std::vector<Operand> read;
  match(
      instruction, [](const OneOf<Input, Uniform, Coordinate, Given, RandomFraction> auto&) {},
      [&](const Shift& shift) { read = {{shift.source, 1}}; },
      [&](const Pointwise& pointwise) { read = {{pointwise.a, 0}, {pointwise.b, 0}}; },
      [&](const Lookup& lookup) { read = {{lookup.source, 0}}; },
      [&](const Combine& combine) {
        if (combine.base) read.push_back({*combine.base, 0});
        if (const auto& derivative = combine.derivative)
          read.push_back({derivative->source, program.stencils[derivative->stencil].radius()});
        for (const auto& term : combine.terms) read.push_back({term.value, 0});
      });
  return read;
}

std::optional<int> input_slot(const Instruction& instruction) {
  return match<std::optional<int>>(
      instruction, [](const Input& input) { return input.slot; },
      [](const OneOf<Uniform, Coordinate, Given, RandomFraction, Shift, Pointwise, Lookup, Combine> auto&) {
        return std::nullopt;
      });
}

std::optional<int> given_plane(const Instruction& instruction) {
  return match<std::optional<int>>(
      instruction, [](const Given& given) { return given.plane; },
      [](const OneOf<Input, Uniform, Coordinate, RandomFraction, Shift, Pointwise, Lookup, Combine> auto&) {
        return std::nullopt;
      });
}

std::vector<int> margins(const Program& program) {
  std::vector<int> margin(program.code.size(), -1);
  for (const auto& output : program.outputs) {
    if (output) margin[*output] = 0;
  }
  for (const ValueId value : program.watched) margin[value] = 0;
  for (auto value = std::ssize(program.code) - 1; value >= 0; --value) {
    if (margin[value] < 0) continue;
    for (const Operand& operand : operands(program, program.code[value])) {
      margin[operand.value] = std::max(margin[operand.value], margin[value] + operand.radius);
    }
  }
  return margin;
}

int reach(const Program& program) {
  int largest = 0;
  for (const int margin : margins(program)) largest = std::max(largest, margin);
  return largest;
}

}  // namespace equipde
