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

/// The settings are the window, the padding, the method, the stride and whether the padding is circular.
inline constexpr Trilinear convolution_form{
    {"equipde::convolve", "equipde::convolve_backward_input", "equipde::convolve_backward_weights"}};

struct ConvolutionCall {
  ConvolutionShape shape;
  std::vector<std::int64_t> result_sizes;
  bool dense;
};

/// Throws c10::Error unless the arguments fit each other.
[[nodiscard]] ConvolutionCall prepare_convolution(const TrilinearCall& arguments);

/// Carries out a product for the CUDA kernels, with the BLAS of the workspace's device.
void multiply_in(const at::Tensor& workspace, const cuda::BatchedProduct& product);

/// `Backend::run<T>(pass, shape, first, second, result)` takes contiguous tensors.
template <class Backend>
at::Tensor convolution_kernel(const TrilinearCall& arguments) {
  const at::Tensor& first = arguments.first;
  const c10::DeviceGuard guard(first.device());
  const ConvolutionCall call = prepare_convolution(arguments);
  if (call.dense) return convolve_densely(arguments.pass, call.shape, first, arguments.second).contiguous();
  at::Tensor result = first.new_empty(call.result_sizes);
  AT_DISPATCH_FLOATING_TYPES(first.scalar_type(), "convolve", [&] {
    Backend::template run<scalar_t>(arguments.pass, call.shape, first.contiguous(),
                                    arguments.second.contiguous(), result);
  });
  return result;
}

}  // namespace equipde
