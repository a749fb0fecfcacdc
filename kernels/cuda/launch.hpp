// The one place where kernels are launched and the CUDA runtime's errors become exceptions.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace equipde::cuda {

/// `action` completes "CUDA could not ...".
inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status));
  }
}

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;  ///< What `shared_memory` points to.
  cudaStream_t stream = nullptr;
};

/// Queues a `__global__` function or a `cudaKernel_t`. The arguments must have its parameters' exact types.
template <class Kernel, class... Arguments>
void launch_unchecked(Kernel kernel, const LaunchShape& shape, Arguments... arguments) {
  constexpr std::size_t granted_without_asking = 48 * 1024;
  if (shape.shared_bytes > granted_without_asking) {
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shape.shared_bytes)),
          "reserve shared memory");
  }
  std::array<void*, sizeof...(Arguments)> addresses{static_cast<void*>(&arguments)...};
  check(cudaLaunchKernel(kernel, shape.grid, shape.block, addresses.data(), shape.shared_bytes, shape.stream),
        "launch a kernel");
}

/// `kernel<<<shape>>>(arguments...)`. A fault inside the kernel is reported by a later call.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
            std::type_identity_t<Parameters>... arguments) {
  launch_unchecked(kernel, shape, arguments...);
}

}  // namespace equipde::cuda
