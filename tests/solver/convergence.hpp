// Measures an order of convergence.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "tests/solver/solving.hpp"

namespace equipde::testing {

/// The order at which the largest error on the unit square falls between two counts of cells per side.
inline double order_between(int coarse, int fine, const Settings& settings) {
  const auto error = [&](int cells) {
    return Solved(unit_square(settings + Settings{fmt::format("grid.cells=[{0},{0}]", cells)})).max_error();
  };
  return std::log(error(coarse) / error(fine)) / std::log(1.0 * fine / coarse);
}

}  // namespace equipde::testing
