// The part of the CUDA runtime that the project calls, for emulated tests, which find this file in place of
// the toolkit's. It reports an H100's limits and refuses what the real runtime would.
#pragma once

#include <cstddef>
#include <functional>

#include "tests/support/cuda_emulation.hpp"

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorSymbolNotFound
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
};

using cudaStream_t = struct CUstream_st*;
using cudaLibrary_t = struct CUlib_st*;
using cudaKernel_t = struct CUkern_st*;

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);

/// The memory starts as NaN. Copies check that the device side, and only that, came from here.
cudaError_t cudaMalloc(void** pointer, std::size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMemset(void* to, int byte, std::size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);

/// `code` is the path of a shared library. Each kernel in it has a companion
/// `void <name>_thread(void** arguments)` that calls it.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, void*, void*, unsigned, void*,
                                void*, unsigned);
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name);

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value);

namespace equipde::emulation {

cudaError_t launch(const void* kernel, dim3 grid, dim3 block, std::size_t shared_bytes,
                   std::function<void()> thread);

/// What the host has asked of the GPU.
struct Traffic {
  int launches = 0;
  int waits = 0;  ///< Synchronizations, and copies, which wait too.
  int allocations = 0;
  std::size_t bytes_up = 0;
  std::size_t bytes_down = 0;
};

[[nodiscard]] Traffic traffic_of(const std::function<void()>& work);

}  // namespace equipde::emulation

cudaError_t cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream);

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t /*stream*/) {
  return equipde::emulation::launch(reinterpret_cast<const void*>(kernel), grid, block, shared_bytes,
                                    [&] { equipde::emulation::call(kernel, arguments); });
}
