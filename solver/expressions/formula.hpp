// A formula as the user wrote it.
#pragma once

#include <string>

namespace equipde {

/// A value with the place it came from ("plate.toml:14"), for messages.
template <class T>
struct Located {
  T value;
  std::string where;
};

/// An expression's text; a number is written out in full.
using Formula = Located<std::string>;

}  // namespace equipde
