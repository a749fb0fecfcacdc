// Several row operations as one loop of machine code, which keeps their intermediate values in registers.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/fusion/vector_code.hpp"
#include "kernels/cpu/row_kernels.hpp"

namespace equipde::cpu {

/// An instruction with its stencil, if it has one.
struct Step {
  Instruction instruction;
  const Stencil* stencil = nullptr;
};

/// Arithmetic, comparisons, shifts and stencils of radius 1, on a processor with AVX2 or AVX-512.
[[nodiscard]] bool can_fuse(const Step& step);

template <class T>
class FusedKernel {
 public:
  /// Computes step `root`, with the steps that it reads and that are `inlined`.
  FusedKernel(std::span<const Step> steps, ValueId root, const std::vector<bool>& inlined);

  /// The other steps that those read.
  [[nodiscard]] const std::vector<Operand>& reads() const { return reads_; }

  /// Memory that a thread reuses from call to call.
  struct Scratch {
    std::vector<T> constants;
    std::vector<const void*> rows;
  };

  /// `tables` are the rows of each of `reads()` and then of the result, from the first to compute on.
  void run(std::span<const Rows<T>> tables, int count, int begin, int end, std::span<const double> scalars,
           Scratch& scratch) const;

  /// A level's scalar, or else `value`.
  struct Constant {
    int scalar;
    double value;

    bool operator==(const Constant&) const = default;
  };

  /// A row of one of the tables, counted from the first that a loop computes.
  struct Row {
    int table;
    int offset;

    bool operator==(const Row&) const = default;
  };

 private:
  class Writer;

  /// Computes `height` rows at once, so that they share their loads.
  struct Loop {
    int height;
    std::vector<Row> rows;
    VectorLoop code;
  };

  int vector_bytes_;
  std::vector<Operand> reads_;
  std::vector<Constant> constants_;
  std::vector<Loop> loops_;  ///< Tallest first; the last takes one row.
};

}  // namespace equipde::cpu
