// What a cell past a wall takes from the cell that it mirrors and from the walls' data.
#pragma once

#include "kernels/reflection.hpp"

namespace equipde {

/// What one unit of a wall's data adds to a ghost, beside its mirror image: twice the value on an odd wall,
/// and the gradient times the distance to the image on an even one.
constexpr double data_weight(double sign, int layer, double spacing) {
  return sign < 0 ? 2 : (2 * layer + 1) * spacing;
}

/// A line of cells continued past both its ends: sign · line[cell] + low · (low datum) + high · (high datum).
struct Image {
  int cell;
  double sign = 1;
  double low = 0;
  double high = 0;

  [[nodiscard]] double from_data(double low_datum, double high_datum) const {
    return low * low_datum + high * high_datum;
  }
};

constexpr Image image_of(int position, int cells, double low_sign, double high_sign, double spacing) {
  Image image{position};
  image.cell = mirrored_index(position, cells, [&](GhostLayer ghost) {
    const double sign = ghost.is_low ? low_sign : high_sign;
    (ghost.is_low ? image.low : image.high) += image.sign * data_weight(sign, ghost.layer, spacing);
    image.sign *= sign;
  });
  return image;
}

}  // namespace equipde
