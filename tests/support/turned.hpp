// Turns a field, for tests of equivariance.
#pragma once

#include "data/base/field.hpp"

namespace equipde::testing {

/// A quarter turn to the left.
inline Field turned(const Field& field) {
  Field result(field.ny, field.nx);
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) result.at(field.ny - 1 - y, x) = field.at(x, y);
  }
  return result;
}

}  // namespace equipde::testing
