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

}  // namespace equipde::cuda
