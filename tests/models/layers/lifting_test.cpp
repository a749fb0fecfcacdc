#include "models/layers/lifting.hpp"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

namespace equipde {
namespace {

using at::Tensor;

/// The value, first derivatives and second derivatives of a nonlinear function of a correlation.
template <class Correlate>
std::vector<Tensor> derivatives(Correlate correlate, const Tensor& input, const Tensor& filters) {
  const std::vector leaves{input.clone().requires_grad_(), filters.clone().requires_grad_()};
  const Tensor output = correlate(leaves[0], leaves[1]);
  const auto first = torch::autograd::grad({output.square().sum()}, leaves, {}, true, /*create_graph=*/true);
  const auto second = torch::autograd::grad({first[0].square().sum() + first[1].square().sum()}, leaves);
  return {output, first[0], first[1], second[0], second[1]};
}

void expect_agreement_with_conv2d(at::Device device) {
  at::manual_seed(0);
  const Tensor input = at::randn({3, 2, 13, 7}, at::kDouble).mT();  // Not contiguous.
  const Tensor filters = at::randn({5, 2, 3, 3}, at::kDouble);
  const auto expected =
      derivatives([](const Tensor& a, const Tensor& b) { return at::conv2d(a, b); }, input, filters);
  for (const auto& [type, epsilon] : {std::pair{at::kDouble, 0x1p-52}, {at::kFloat, 0x1p-23}}) {
    const auto actual = derivatives(lift, input.to(device, type), filters.to(device, type));
    for (std::size_t n = 0; n < expected.size(); ++n) {
      ASSERT_EQ(actual[n].sizes(), expected[n].sizes());
      EXPECT_LT(((actual[n].cpu() - expected[n]).norm() / expected[n].norm()).item<double>(), 8 * epsilon)
          << n;
    }
  }
}

TEST(TensorLifting, ValueAndTwoDerivativesMatchConv2d) { expect_agreement_with_conv2d(at::kCPU); }

TEST(GpuTensorLifting, ValueAndTwoDerivativesMatchConv2d) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  expect_agreement_with_conv2d(at::kCUDA);
}

TEST(TensorLifting, RefusesArgumentsThatDoNotFit) {
  const Tensor input = at::zeros({1, 2, 5, 7});
  for (const Tensor& filters :
       {at::zeros({4, 1, 3, 3}), at::zeros({4, 2, 6, 6}), at::zeros({4, 2, 3, 1}), at::zeros({2, 3, 3}),
        at::zeros({0, 2, 3, 3}), at::zeros({4, 2, 3, 3}, at::kDouble)}) {
    EXPECT_THROW((void)lift(input, filters), c10::Error) << filters.sizes();
  }
}

}  // namespace
}  // namespace equipde
