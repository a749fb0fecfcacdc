// Aligned memory for planes and rows.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "kernels/cpu/row_kernels.hpp"

namespace equipde::cpu {

template <class Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

/// An odd number of cache lines, so that the rows of a column do not compete for the same cache sets.
template <class T>
constexpr int odd_pitch(int cells) {
  return (divide_up(cells, line_cells<T>) | 1) * line_cells<T>;
}

/// Uninitialized and aligned to a cache line; large blocks ask for huge pages.
template <class T>
[[nodiscard]] std::shared_ptr<T> allocate(std::size_t count) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t bytes = count * sizeof(T);
  const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : line_bytes;
  void* memory = std::aligned_alloc(alignment, round_up(bytes + 1, alignment));
  if (memory == nullptr) throw std::bad_alloc();
  if (alignment == huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<T*>(memory), std::free};
}

}  // namespace equipde::cpu
