// A block's shared memory. Kernels take it from here and not from `__shared__` arrays, so that the emulation
// can poison it and check its bounds.
#pragma once

namespace equipde::cuda {

/// The launch's `shared_bytes`, aligned to 16.
template <class T>
__device__ __forceinline__ T* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) unsigned char block_memory[];
  return reinterpret_cast<T*>(block_memory);
#else
  return static_cast<T*>(emulation::shared_memory());
#endif
}

/// Starts a copy from global to shared memory that passes through no register, so any number can be in
/// flight. T is 4, 8 or 16 bytes long, and as aligned.
template <class T>
__device__ __forceinline__ void start_copy(T* to, const T* from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(sizeof(T))
                 : "memory");
  }
#else
  *to = *from;
#endif
}

/// Waits for the whole block's copies.
__device__ __forceinline__ void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

}  // namespace equipde::cuda
