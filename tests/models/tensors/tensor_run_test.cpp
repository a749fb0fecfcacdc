#include "models/tensors/tensor_run.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <array>
#include <limits>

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

TEST(TensorRun, CurveGivesItsValueAndItsSlopeWhichIsTheGradient) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const auto curve = std::make_shared<const Curve>(std::vector{1.0, 2.0, 6.0}, std::vector{3.0, 7.0, 5.0});
  const auto lookup = [&](bool slope) {
    return Program{.code = {Input{0}, Lookup{0, 0, slope}}, .outputs = {1}, .curves = {curve}};
  };
  const Tensor u = row_of({-9, 1, 1.5, 2, 3, 6, 9}).clone().requires_grad_();
  const Tensor slopes = row_of({0, 4, 4, -0.5, -0.5, 0, 0});
  const Tensor result = run_on(u, lookup(false));
  EXPECT_TRUE(result.equal(row_of({3, 3, 5, 7, 6.5, 5, 5}))) << result;
  result.sum().backward();
  EXPECT_TRUE(u.grad().equal(slopes)) << u.grad();
  EXPECT_TRUE(run_on(u, lookup(true)).equal(slopes));
  EXPECT_EQ(run_on(at::scalar_tensor(3, at::kDouble), lookup(false)).item<double>(), 6.5);
  for (const bool slope : {false, true})
    EXPECT_TRUE(run_on(row_of({nan}), lookup(slope)).isnan().item<bool>());
}

}  // namespace
}  // namespace equipde
