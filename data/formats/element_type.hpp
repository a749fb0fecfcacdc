// The types of number that binary files store.
#pragma once

#include <cstddef>

namespace equipde {

struct ElementType {
  char kind;  ///< As in NumPy: b, i, u or f.
  std::size_t size;
  double (*decode)(const char* bytes);  ///< They are in this machine's order.
};

/// Null if there is no such type.
[[nodiscard]] const ElementType* find_element_type(char kind, std::size_t size);

}  // namespace equipde
