// Registers lifting for CUDA tensors. Built only if both the project and LibTorch have CUDA.
#include <c10/cuda/CUDAStream.h>

#include "models/layers/lifting_dispatch.hpp"

namespace equipde {
namespace {

struct CudaLifting {
  template <class T>
  static void run(LiftingPass pass, const LiftingCall& call) {
    const auto first = values_of<const T>(call.first);
    const auto second = values_of<const T>(call.second);
    const auto result = values_of<T>(call.result);
    cudaStream_t stream = c10::cuda::getCurrentCUDAStream();
    if (pass == LiftingPass::forward) {
      cuda::lift(call.shape, first, second, result, stream);
    } else if (pass == LiftingPass::backward_input) {
      cuda::lift_backward_input(call.shape, first, second, result, stream);
    } else {
      const at::Tensor workspace = call.result.new_empty({cuda::lifting_workspace_size(call.shape)});
      cuda::lift_backward_filters(call.shape, first, second, result, values_of<T>(workspace), stream);
    }
  }
};

}  // namespace

TORCH_LIBRARY_IMPL(equipde, CUDA, library) { register_lifting<CudaLifting>(library); }

}  // namespace equipde
