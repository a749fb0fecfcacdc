// The plane of an array that a slice such as [0, -1, :, 10:20] selects.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "data/formats/stored_array.hpp"

namespace equipde {

struct ArraySlice {
  /// `text` has, between commas, an index, `:`, `START:STOP`, `::-1` or `...`, as in NumPy. Axes of length 1
  /// need no index. Throws InputError unless two axes remain.
  ArraySlice(const std::optional<std::string>& text, const StoredArray::Shape& shape,
             const std::string& where);

  struct Axis {
    std::size_t index;  ///< Among the array's axes.
    bool is_reversed;
  };

  StoredArray::Shape offset;
  StoredArray::Shape extent;
  std::array<Axis, 2> plane{};
};

}  // namespace equipde
