// Marks the functions that both the host and a GPU run. NVRTC compiles this text too.
#pragma once

#ifdef __CUDACC__
#define EQUIPDE_HOST_DEVICE __host__ __device__
#define EQUIPDE_INLINE __forceinline__
#else
#define EQUIPDE_HOST_DEVICE
#define EQUIPDE_INLINE __attribute__((always_inline)) inline
#endif
