// Registers lifting and group convolution for CUDA tensors. Built only if both the project and LibTorch have
// CUDA.
#include <ATen/ATen.h>
#include <c10/cuda/CUDAStream.h>

#include "kernels/cuda/group_convolution.hpp"
#include "models/layers/constants.hpp"
#include "models/layers/convolution_dispatch.hpp"
#include "models/layers/lifting_dispatch.hpp"

namespace equipde {
namespace {

struct CudaLifting {
  template <class T>
  static void run(Pass pass, const LiftingCall& call) {
    const auto first = values_of<const T>(call.first);
    const auto second = values_of<const T>(call.second);
    const auto result = values_of<T>(call.result);
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    if (pass == Pass::forward) {
      cuda::lift(call.shape, first, second, result, stream);
    } else if (pass == Pass::backward_input) {
      cuda::lift_backward_input(call.shape, first, second, result, stream);
    } else {
      const at::Tensor workspace = call.result.new_empty({cuda::lifting_workspace_size(call.shape)});
      cuda::lift_backward_filters(call.shape, first, second, result, values_of<T>(workspace), stream);
    }
  }
};

struct CudaConvolution {
  template <class T>
  static void run(Pass pass, const ConvolutionShape& shape, const at::Tensor& first, const at::Tensor& second,
                  const at::Tensor& result) {
    const at::Tensor tables = shared_constant(shape.orientations, shape.window, result.options(), [&] {
      std::vector<std::byte> bytes = cuda::convolution_tables<T>(shape.orientations, shape.window);
      return at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte).to(result.device());
    });
    at::Tensor workspace;
    const cuda::ConvolutionContext<T> context{
        .tables = static_cast<const std::byte*>(tables.const_data_ptr()),
        .allocate_workspace =
            [&](std::int64_t size) {
              workspace = result.new_empty({size});
              return workspace.data_ptr<T>();
            },
        .multiply = [&](const cuda::BatchedProduct& product) { multiply_in(workspace, product); },
        .stream = c10::cuda::getCurrentCUDAStream()};
    const auto kernel = pass == Pass::forward          ? cuda::convolve<T>
                        : pass == Pass::backward_input ? cuda::convolve_backward_input<T>
                                                       : cuda::convolve_backward_weights<T>;
    kernel(shape, values_of<const T>(first), values_of<const T>(second), values_of<T>(result), context);
  }
};

}  // namespace

TORCH_LIBRARY_IMPL(equipde, CUDA, library) {
  lifting_form.implement(library, lifting_kernel<CudaLifting>);
  convolution_form.implement(library, convolution_kernel<CudaConvolution>);
}

}  // namespace equipde
