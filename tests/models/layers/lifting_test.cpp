#include "models/layers/lifting.hpp"

#include "tests/models/layers/derivatives.hpp"

namespace equipde {
namespace {

using at::Tensor;

void expect_agreement_with_conv2d(at::Device device) {
  at::manual_seed(0);
  const Tensor input = at::randn({3, 2, 13, 7}, at::kDouble).mT();  // Not contiguous.
  const Tensor filters = at::randn({5, 2, 3, 3}, at::kDouble);
  for (const int stride : {1, 3}) {
    const auto expected = derivatives(
        [=](const Tensor& a, const Tensor& b) { return at::conv2d(a, b, {}, stride); }, input, filters);
    expect_derivatives(
        expected, [=](const Tensor& a, const Tensor& b) { return lift(a, b, stride); }, input.to(device),
        filters.to(device), /*epsilons=*/8);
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
  EXPECT_THROW((void)lift(input, at::zeros({4, 2, 3, 3}), 0), c10::Error);
}

}  // namespace
}  // namespace equipde
