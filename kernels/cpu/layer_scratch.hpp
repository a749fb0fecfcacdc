// Memory that a thread keeps between convolutions: fresh pages would cost more than a small layer's
// arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/memory.hpp"

namespace equipde::cpu {

enum class ScratchUse : std::uint8_t { arranged, spectrum, responses, products, weights, weight_sums };

/// Valid until this thread's next call for the same use.
template <class T, ScratchUse use>
T* layer_scratch(std::int64_t count) {
  thread_local std::shared_ptr<T> memory;
  thread_local std::int64_t capacity = 0;
  if (count > capacity) {
    memory = allocate<T>(count);
    capacity = count;
    std::fill_n(memory.get(), count, T{0});
  }
  return memory.get();
}

}  // namespace equipde::cpu
