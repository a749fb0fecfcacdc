// What NVRTC's assembler says of a kernel, for an H100.
#pragma once

#include <cstdlib>
#include <string>

#include "kernels/cuda/tiling.hpp"

namespace equipde::cuda {

inline constexpr DeviceLimits h100{132, 227 * 1024};
inline constexpr int registers_per_multiprocessor = 65536;

/// NVRTC caches through the driver, and a hit has no report. This must be set before the driver starts.
inline const int driver_cache_disabled = setenv("CUDA_CACHE_DISABLE", "1", 1);

/// Per block of this shape. Each thread's are granted in eights.
inline int registers_of(const std::string& report, const TileShape& shape) {
  const std::string label = "Used ";
  const int used = std::stoi(report.substr(report.find(label)).substr(label.size()));
  return (used + 7) / 8 * 8 * warp_size * shape.warps;
}

}  // namespace equipde::cuda
