#include "kernels/cpu/row_interpreter.hpp"

#include <stdexcept>
#include <utility>

namespace equipde::cpu {
namespace {

constexpr int none = -1;

/// For each value, the last needed instruction that reads it. Outputs are read after them all.
std::vector<ValueId> last_readers(const Program& program, std::span<const int> margins) {
  const auto count = static_cast<ValueId>(program.code.size());
  std::vector<ValueId> last(count, none);
  for (ValueId value = 0; value < count; ++value) {
    if (margins[value] < 0) continue;
    for (const Operand& operand : operands(program, program.code[value])) last[operand.value] = value;
  }
  for (const auto& output : program.outputs) last[output.value()] = count;
  return last;
}

}  // namespace

/// A leaf is filled in just before its first reader, and a row is reused after its last, so few are needed.
template <class T>
RowInterpreter<T>::RowInterpreter(const Program& program) {
  const std::vector<int> needed = margins(program);
  std::vector<ValueId> last_reader = last_readers(program, needed);
  std::vector<int> row_of(program.code.size(), none);
  std::vector<int> spare;
  int row_count = 0;
  const auto place = [&](ValueId value) {
    if (row_of[value] != none) return row_of[value];
    if (spare.empty()) spare.push_back(row_count++);
    steps_.push_back({action_of(program, value, row_of), spare.back()});
    spare.pop_back();
    return row_of[value] = steps_.back().out;
  };
  for (ValueId value = 0; value < std::ssize(program.code); ++value) {
    const std::vector<Operand> reads = operands(program, program.code[value]);
    if (needed[value] < 0 || reads.empty()) continue;
    for (const Operand& read : reads) place(read.value);
    place(value);
    for (const Operand& read : reads) {
      if (last_reader[read.value] != value) continue;
      spare.push_back(row_of[read.value]);
      last_reader[read.value] = none;  // It may be both operands.
    }
  }
  for (const auto& output : program.outputs) output_rows_.push_back(place(*output));

  Row ones{};
  ones.cells.fill(1);  // Kernels round up to whole vectors, and no operation is slow on 1.
  rows_.assign(row_count, ones);
}

template <class T>
auto RowInterpreter<T>::action_of(const Program& program, ValueId value, std::span<const int> row_of)
    -> Action {
  return match<Action>(
      program.code[value], [](const OneOf<Input, Uniform, Coordinate> auto& leaf) { return leaf; },
      [&](const Pointwise& pointwise) {
        return Call{pointwise_kernel<T>(pointwise.op), row_of[pointwise.a], row_of[pointwise.b]};
      },
      [&](const Lookup& lookup) {
        return CurveCall{lookup_kernel<T>(lookup.slope), program.curves.at(lookup.curve),
                         row_of[lookup.source]};
      },
      [](const OneOf<Given, RandomFraction, Shift, Combine> auto&) -> Action {
        throw std::logic_error("a program for single rows is not pointwise");
      });
}

template class RowInterpreter<float>;
template class RowInterpreter<double>;

}  // namespace equipde::cpu
