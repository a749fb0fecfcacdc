// Runs a pointwise program on a short row of cells, outside a sweep: for walls' responses and sampled
// formulas.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "kernels/cpu/row_kernels.hpp"
#include "kernels/program.hpp"

namespace equipde::cpu {

/// It holds its working rows, so each thread needs a copy.
template <class T>
class RowInterpreter {
 public:
  static constexpr int most_cells = 256;

  RowInterpreter() = default;
  /// The program's leaves are `Input`, `Uniform` and `Coordinate`, and it reads no neighbours.
  explicit RowInterpreter(const Program& program);

  /// The `fills` are cases of `fill(leaf, std::span<T> cells)`, for those three kinds of leaf.
  template <class... Fills>
  void run(int count, Fills... fills) {
    const Overloaded fill{fills...};
    for (const Step& step : steps_) {
      T* out = row(step.out);
      match(
          step.action,
          [&](const OneOf<Input, Uniform, Coordinate> auto& leaf) { fill(leaf, std::span<T>(out, count)); },
          [&](const Call& call) { call.kernel(row(call.a), row(call.b), out, 0, count); },
          [&](const CurveCall& call) { call.kernel(call.curve->table(), row(call.source), out, 0, count); });
    }
  }

  /// The cells of one of the program's outputs, until the next run.
  [[nodiscard]] const T* output(int index) const { return rows_[output_rows_[index]].cells.data(); }

 private:
  struct Call {
    PointwiseKernel<T> kernel;
    int a;
    int b;
  };

  struct CurveCall {
    LookupKernel<T> kernel;
    std::shared_ptr<const Curve> curve;
    int source;
  };

  using Action = std::variant<Input, Uniform, Coordinate, Call, CurveCall>;

  struct Step {
    Action action;
    int out;
  };

  struct alignas(line_bytes) Row {
    std::array<T, most_cells> cells;
  };

  [[nodiscard]] static Action action_of(const Program& program, ValueId value, std::span<const int> row_of);
  [[nodiscard]] T* row(int index) { return rows_[index].cells.data(); }

  std::vector<Step> steps_;
  std::vector<int> output_rows_;
  std::vector<Row> rows_;
};

}  // namespace equipde::cpu
