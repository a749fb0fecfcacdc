// What group convolution's CPU and CUDA registrations share: checks, allocation, method and precision.
#pragma once

#include <ATen/Dispatch.h>
#include <c10/core/DeviceGuard.h>

#include "kernels/cuda/group_convolution.hpp"
#include "kernels/group_convolution.hpp"
#include "models/layers/dense_convolution.hpp"
#include "models/layers/group_convolution.hpp"
#include "models/layers/trilinear.hpp"

namespace equipde {

inline constexpr std::array convolution_operators{"equipde::convolve", "equipde::convolve_backward_input",
                                                  "equipde::convolve_backward_weights"};

/// The settings are the window, the padding and the method.
using ConvolutionOperator = Trilinear<convolution_operators, std::int64_t, std::int64_t, std::int64_t>;

struct ConvolutionCall {
  ConvolutionShape shape;
  std::vector<std::int64_t> result_sizes;
  bool dense;
};

/// Throws c10::Error unless the arguments fit each other.
[[nodiscard]] ConvolutionCall prepare_convolution(Pass pass, const at::Tensor& first,
                                                  const at::Tensor& second, std::int64_t window,
                                                  std::int64_t padding, std::int64_t method);

/// Carries out a product for the CUDA kernels, with the BLAS of the workspace's device.
void multiply_in(const at::Tensor& workspace, const cuda::BatchedProduct& product);

/// `Backend::run<T>(pass, shape, first, second, result)` takes contiguous tensors.
template <class Backend>
struct ConvolutionKernel {
  template <Pass pass>
  static at::Tensor run(const at::Tensor& first, const at::Tensor& second, std::int64_t window,
                        std::int64_t padding, std::int64_t method) {
    const c10::DeviceGuard guard(first.device());
    const ConvolutionCall call = prepare_convolution(pass, first, second, window, padding, method);
    if (call.dense) return convolve_densely(pass, call.shape, first, second);
    at::Tensor result = first.new_empty(call.result_sizes);
    AT_DISPATCH_FLOATING_TYPES(first.scalar_type(), "convolve", [&] {
      Backend::template run<scalar_t>(pass, call.shape, first.contiguous(), second.contiguous(), result);
    });
    return result;
  }
};

}  // namespace equipde
