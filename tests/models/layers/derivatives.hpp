// Compares two implementations of an operator on two tensors, up to their second derivatives.
#pragma once

#include <ATen/ATen.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include <vector>

namespace equipde {

/// The value, first derivatives and second derivatives of a nonlinear function of a correlation.
template <class Correlate>
std::vector<at::Tensor> derivatives(Correlate correlate, const at::Tensor& input, const at::Tensor& filters) {
  const std::vector leaves{input.clone().requires_grad_(), filters.clone().requires_grad_()};
  const at::Tensor output = correlate(leaves[0], leaves[1]);
  const auto first = torch::autograd::grad({output.square().sum()}, leaves, {}, true, /*create_graph=*/true);
  const auto second = torch::autograd::grad({first[0].square().sum() + first[1].square().sum()}, leaves);
  return {output, first[0], first[1], second[0], second[1]};
}

/// In both precisions, each within a relative error of `epsilons`.
template <class Correlate>
void expect_derivatives(const std::vector<at::Tensor>& expected, Correlate correlate, const at::Tensor& input,
                        const at::Tensor& filters, int epsilons) {
  for (const auto& [type, epsilon] : {std::pair{at::kDouble, 0x1p-52}, {at::kFloat, 0x1p-23}}) {
    const std::vector<at::Tensor> actual = derivatives(correlate, input.to(type), filters.to(type));
    for (std::size_t n = 0; n < expected.size(); ++n) {
      ASSERT_EQ(actual[n].sizes(), expected[n].sizes());
      EXPECT_LT(((actual[n].cpu() - expected[n]).norm() / expected[n].norm()).item<double>(),
                epsilons * epsilon)
          << n;
    }
  }
}

}  // namespace equipde
