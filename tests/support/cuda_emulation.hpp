// What CUDA device code sees, provided on the host, so that the host compiler builds a kernel's unchanged
// source and sanitizers watch it run. It shows logic, never speed.
//
// Blocks run one after another, and a block's threads are fibers that take turns between barriers. There is
// no `__shared__`: kernels use `cuda::shared_memory`, which here is a poisoned allocation of the exact size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are CUDA's names.
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();
void __syncwarp();

namespace equipde::emulation {

/// Whether blocks, and the threads in them, run from last to first, which exposes a reliance on their order.
/// It starts true under AddressSanitizer and false otherwise, so the two sanitizers cover both orders.
extern bool reversed;

/// Calls `thread(context)` as every thread of every block. Aborts if threads disagree about a barrier.
void run(dim3 grid, dim3 block, std::size_t shared_bytes, void (*thread)(void*), void* context);

/// Calls a kernel as the present thread, given the address of each argument.
template <class... Parameters>
void call(void (*kernel)(Parameters...), void** arguments) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    kernel(*static_cast<Parameters*>(arguments[index])...);
  }(std::index_sequence_for<Parameters...>{});
}

[[nodiscard]] void* shared_memory();
[[nodiscard]] int lane();

/// The bits offered by lane `source`, or the caller's own if there is no such lane. Aborts unless the whole
/// warp takes part. As on a GPU, it does not order memory accesses.
[[nodiscard]] std::uint64_t exchange(unsigned mask, std::uint64_t bits, int source);

template <class T>
T shuffle(unsigned mask, T value, int source) {
  std::uint64_t bits = 0;
  static_assert(sizeof value <= sizeof bits);
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = exchange(mask, bits, source);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace equipde::emulation

template <class T>
T __shfl_sync(unsigned mask, T value, int lane) {
  return equipde::emulation::shuffle(mask, value, lane & 31);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, int delta) {
  return equipde::emulation::shuffle(mask, value, equipde::emulation::lane() - delta);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, int delta) {
  return equipde::emulation::shuffle(mask, value, equipde::emulation::lane() + delta);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return equipde::emulation::shuffle(mask, value, equipde::emulation::lane() ^ bits);
}

template <class T>
T atomicAdd(T* address, T value) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T sum = old + value;
  __atomic_store(address, &sum, __ATOMIC_RELAXED);  // No other fiber runs in between.
  return old;
}

template <class T>
T atomicMax(T* address, T value) {
  const T old = __atomic_load_n(address, __ATOMIC_RELAXED);
  if (value > old) __atomic_store_n(address, value, __ATOMIC_RELAXED);
  return old;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
