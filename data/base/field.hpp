// A scalar field in host memory.
#pragma once

#include <cstddef>
#include <vector>

namespace equipde {

/// Row-major, with y ascending.
struct Field {
  int nx = 0;
  int ny = 0;
  std::vector<double> values;

  Field() = default;
  Field(int nx, int ny) : nx(nx), ny(ny), values(static_cast<std::size_t>(nx) * ny) {}

  [[nodiscard]] double& at(int x, int y) { return values[static_cast<std::size_t>(y) * nx + x]; }
  [[nodiscard]] double at(int x, int y) const { return values[static_cast<std::size_t>(y) * nx + x]; }
};

}  // namespace equipde
