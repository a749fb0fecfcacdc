// The one place where kernels are launched and the CUDA runtime's errors become exceptions.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <span>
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

/// Queues a `__global__` function or a `cudaKernel_t`, given the address of each argument. They are copied
/// before this returns.
template <class Kernel>
void launch_unchecked(Kernel kernel, const LaunchShape& shape, std::span<void*> addresses) {
  constexpr std::size_t granted_without_asking = 48 * 1024;
  if (shape.shared_bytes > granted_without_asking) {
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shape.shared_bytes)),
          "reserve shared memory");
  }
  check(cudaLaunchKernel(kernel, shape.grid, shape.block, addresses.data(), shape.shared_bytes, shape.stream),
        "launch a kernel");
}

/// `kernel<<<shape>>>(arguments...)`. A fault inside the kernel is reported by a later call.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
            std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
  launch_unchecked(kernel, shape, addresses);
}

}  // namespace equipde::cuda
