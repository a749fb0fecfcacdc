#include "models/layers/group_convolution.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "kernels/filter_basis.hpp"
#include "models/layers/convolution_dispatch.hpp"
#include "tests/models/layers/derivatives.hpp"

namespace equipde {
namespace {

using at::Tensor;
using enum ConvolutionMethod;

void expect_methods_agree(at::Device device) {
  at::manual_seed(0);
  for (const auto& [orientations, window, padding, stride, circular] : {std::tuple{1, 3, 1, 1, false},
                                                                        {4, 3, 0, 1, false},
                                                                        {6, 1, 0, 1, false},
                                                                        {8, 5, 2, 1, false},
                                                                        {16, 7, 1, 1, false},
                                                                        {4, 3, 0, 2, false},
                                                                        {8, 5, 2, 1, true},
                                                                        {3, 7, 3, 2, true}}) {
    const Tensor input = at::randn({2, 3, orientations, 9, 6}, at::kDouble).mT();  // Not contiguous.
    const Tensor weights = at::randn({2, 3, orientations, basis_size(orientations, window)}, at::kDouble);
    const auto by = [window = window, padding = padding, stride = stride,
                     circular = circular](ConvolutionMethod method) {
      return [=](const Tensor& a, const Tensor& b) {
        return convolve(a, b, window, padding, method, stride, circular);
      };
    };
    const auto expected = derivatives(by(dense), input, weights);
    for (const ConvolutionMethod method : {dense, orientations > 1 ? factored : automatic}) {
      SCOPED_TRACE(testing::Message() << "C" << orientations << ", method " << static_cast<int>(method));
      expect_derivatives(expected, by(method), input.to(device), weights.to(device), /*epsilons=*/32);
    }
  }
}

TEST(TensorConvolution, MethodsAgreeOnTheValueAndTwoDerivatives) { expect_methods_agree(at::kCPU); }

TEST(GpuTensorConvolution, MethodsAgreeOnTheValueAndTwoDerivatives) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  expect_methods_agree(at::kCUDA);
}

/// TF32 keeps 10 bits, so it would round the data to 0.25, and this Laplacian would be wrong by its own size.
TEST(GpuTensorConvolution, SecondDifferencesOfLargeValuesKeepSinglePrecision) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  const Tensor input = (300 + at::arange(64, at::kFloat).sin()).expand({4, 16, 1, 64, 64});
  const Tensor weights =
      (at::tensor({0.F, 1.F, 0.F, 1.F, -4.F, 1.F, 0.F, 1.F, 0.F}) / 16).expand({16, 16, 1, 9});
  const Tensor expected = (2 * std::cos(1.0) - 2) * at::arange(1, 63, at::kFloat).sin();
  EXPECT_LT((convolve(input.cuda(), weights.cuda(), 3, 0).cpu() - expected).abs().max().item<double>(), 5e-3);
}

TEST(TensorConvolution, Tf32IsOffUnlessAskedForAndTheSettingIsRestored) {
  at::Context& context = at::globalContext();
  const auto allowed = [&] { return context.allowTF32CuDNN(at::Float32Op::CONV); };
  for (const bool asked : {true, false}) {
    context.setAllowTF32CuBLAS(asked);
    {
      const Tf32OnlyIfAsked precision;
      EXPECT_EQ(allowed(), asked);
    }
    EXPECT_TRUE(allowed());
  }
}

TEST(TensorConvolution, ProductsForTheCudaKernelsReadAndWriteTheirOffsets) {
  // Two matrices [1, 2] at 1, two [2, 2] at 5, and their products at 13.
  const Tensor workspace = at::arange(17, at::kDouble);
  const Tensor result = workspace.slice(0, 13).fill_(NAN);
  multiply_in(workspace, {2, 1, 2, 2, 1, 5, 13});
  EXPECT_TRUE(result.equal(at::tensor({19.0, 22.0, 71.0, 78.0})));
  multiply_in(workspace, {2, 1, 2, 2, 1, 5, 13, /*right_is_transposed=*/true, /*add=*/true});
  EXPECT_TRUE(result.equal(at::tensor({19.0 + 17, 22.0 + 23, 71.0 + 67, 78.0 + 81})));
}

TEST(TensorConvolution, RefusesArgumentsThatDoNotFit) {
  const Tensor input = at::zeros({1, 2, 4, 3, 7});
  const Tensor weights = at::zeros({3, 2, 4, 11});
  EXPECT_EQ(convolve(input, weights, 5, 1).sizes(), at::IntArrayRef({1, 3, 4, 1, 5}));
  for (const Tensor& wrong : {at::zeros({3, 1, 4, 11}), at::zeros({3, 2, 8, 11}), at::zeros({3, 2, 4, 6}),
                              at::zeros({0, 2, 4, 11}), weights[0], weights.to(at::kDouble)}) {
    EXPECT_THROW((void)convolve(input, wrong, 5, 2), c10::Error) << wrong.sizes();
  }
  for (const auto& [window, padding] : {std::pair{5, 0}, {5, 5}, {5, -1}, {4, 2}, {-5, 2}}) {
    EXPECT_THROW((void)convolve(input, weights, window, padding), c10::Error) << window << " " << padding;
  }
  EXPECT_THROW((void)convolve(input, weights, 5, 2, automatic, /*stride=*/0), c10::Error);
  EXPECT_THROW((void)convolve(input, weights, 5, 0, automatic, /*stride=*/3), c10::Error);
  EXPECT_THROW((void)convolve(input, weights, 5, 1, automatic, 1, /*circular=*/true), c10::Error);
  EXPECT_THROW((void)convolve(input.slice(3, 0, 1), weights, 5, 2, automatic, 1, /*circular=*/true),
               c10::Error);
  EXPECT_THROW((void)convolve(at::zeros({1, 1, 1, 3, 3}), at::zeros({1, 1, 1, 9}), 3, 1, factored),
               c10::Error);
}

}  // namespace
}  // namespace equipde
