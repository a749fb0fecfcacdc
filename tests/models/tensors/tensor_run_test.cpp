#include "models/tensors/tensor_run.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <array>

namespace equipde {
namespace {

using at::Tensor;

Tensor row_of(const std::vector<double>& values) { return at::tensor(values).view({1, 1, 1, -1}); }

Tensor run_on(const Tensor& input, const Program& program, std::span<const double> scalars = {}) {
  return TensorRun(program, scalars, {.input = [&](int, int) { return input; }}, at::kDouble).output(0);
}

// gate(0 < u, u sqrt(u)) + u, where the root's slope is NaN below 0 and infinite at 0.
TEST(TensorRun, WhatAGateHidesAddsNothingToTheGradient) {
  const Program program{
      .code = {Input{0}, Uniform{0}, Pointwise{Op::less, 1, 0}, Pointwise{Op::sqrt, 0, 0},
               Pointwise{Op::multiply, 0, 3}, Pointwise{Op::gate, 2, 4}, Pointwise{Op::add, 5, 0}},
      .outputs = {6}};
  const Tensor u = row_of({-1, 0, 4}).clone().requires_grad_();
  const Tensor result = run_on(u, program, std::array{0.0});
  EXPECT_TRUE(result.equal(row_of({-1, 0, 12}))) << result;
  result.sum().backward();
  EXPECT_TRUE(u.grad().equal(row_of({1, 1, 4}))) << u.grad();
}

}  // namespace
}  // namespace equipde
