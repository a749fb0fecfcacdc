// Runs a row program on tensors, so that gradients flow through it.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "kernels/program.hpp"

namespace equipde {

/// `apply` of kernels/pointwise.hpp, whose branches a tensor cannot take.
[[nodiscard]] at::Tensor apply_to_tensors(Op op, const at::Tensor& a, const at::Tensor& b);

/// Without `margin` cells at each edge.
[[nodiscard]] at::Tensor cropped(const at::Tensor& fields, std::int64_t margin);

/// Each value is a number or [batch or 1, 1, y, x], with the margin that its readers need. What a gate hides
/// adds nothing to a gradient, even where its slope is not finite.
class TensorRun {
 public:
  struct Leaves {
    std::function<at::Tensor(int slot, int margin)> input;
    std::function<at::Tensor(Axis axis, int margin)> coordinate;
    std::function<at::Tensor(int plane, int margin)> given;
  };

  TensorRun(const Program& program, std::span<const double> scalars, const Leaves& leaves,
            at::TensorOptions options);

  [[nodiscard]] at::Tensor output(int slot) const { return read(program_.outputs.at(slot).value(), 0); }

 private:
  [[nodiscard]] at::Tensor read(ValueId value, int margin) const;
  [[nodiscard]] at::Tensor compute(ValueId value, const Leaves& leaves) const;
  [[nodiscard]] at::Tensor combined(const Combine& combine, int margin) const;

  const Program& program_;
  std::span<const double> scalars_;
  std::vector<int> margins_;
  std::vector<bool> is_gated_;
  at::TensorOptions options_;
  std::vector<at::Tensor> values_;
};

}  // namespace equipde
