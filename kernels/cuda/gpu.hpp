// The GPU as the sweeper uses it: its limits, its memory, and kernels made from text.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "kernels/cuda/tiling.hpp"

namespace equipde::cuda {

[[nodiscard]] DeviceLimits device_limits();

/// The kernel `sweep` in this text. Each text is compiled once per process.
[[nodiscard]] cudaKernel_t load_sweep(const std::string& source);

[[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes);

/// Both take their turn after the kernels launched so far.
void upload(void* to, std::span<const std::byte> from);
void download(std::span<std::byte> to, const void* from);

/// Device memory that grows to hold whatever was last sent.
class Table {
 public:
  template <class T>
  T* send(std::span<const T> values) {
    if (values.size_bytes() > capacity_) {
      memory_ = allocate(2 * values.size_bytes());
      capacity_ = 2 * values.size_bytes();
    }
    upload(memory_.get(), std::as_bytes(values));
    return reinterpret_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace equipde::cuda
