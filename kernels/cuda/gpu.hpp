// The GPU as the sweeper uses it: its limits, its memory, and kernels made from text.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/cuda/tiling.hpp"

namespace equipde::cuda {

[[nodiscard]] DeviceLimits device_limits();

/// The one kernel in each text, which has this name. Each text is compiled once per process, and new ones
/// side by side.
[[nodiscard]] std::vector<cudaKernel_t> load_kernels(std::span<const std::string> sources, const char* name);

[[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes);

/// Both take their turn after the kernels launched so far.
void upload(void* to, std::span<const std::byte> from);
void download(std::span<std::byte> to, const void* from);

/// Device memory that only grows. It starts as NaN, and growing loses its contents.
class Arena {
 public:
  [[nodiscard]] std::byte* at_least(std::size_t bytes);

  /// Replaces the contents with these arrays, in one copy, and returns where each one went.
  template <class... T>
  std::tuple<T*...> send(const std::vector<T>&... arrays) {
    std::vector<std::byte> bytes;
    const std::array starts{append(std::as_bytes(std::span(arrays)), bytes)...};
    std::byte* memory = at_least(std::bit_ceil(bytes.size()));
    upload(memory, bytes);
    return std::apply([&](auto... start) { return std::tuple(reinterpret_cast<T*>(memory + start)...); },
                      starts);
  }

 private:
  /// Returns where the part starts, which is aligned for any type.
  static std::size_t append(std::span<const std::byte> part, std::vector<std::byte>& bytes);

  std::shared_ptr<std::byte> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace equipde::cuda
