#include "data/pictures/movie_palette.hpp"

#include <algorithm>
#include <cmath>

namespace equipde {

MoviePalette::MoviePalette(const ColourMap& map) {
  std::size_t next = 0;
  const auto add = [&](int count, double grey, double share_of_grey) {
    for (int i = 0; i < count; ++i) {
      Colour& colour = colours_.at(next++) = map.at(i / (count - 1.0));
      for (std::uint8_t& channel : colour) channel = std::lround(std::lerp(channel, grey, share_of_grey));
    }
  };
  add(176, 0, 0);
  for (const double grey : {0, 255}) {
    add(18, grey, 0.2);
    add(14, grey, 0.45);
  }
  const std::size_t greys = colours_.size() - next;
  for (std::size_t i = 0; i < greys; ++i) colours_[next + i].fill(255 * i / (greys - 1));
}

std::uint8_t MoviePalette::nearest(Colour colour) const {
  const auto distance = [&](Colour other) {
    int sum = 0;
    for (int i = 0; i < 3; ++i) sum += (colour[i] - other[i]) * (colour[i] - other[i]);
    return sum;
  };
  return std::ranges::min_element(colours_, {}, distance) - colours_.begin();
}

Bitmap<std::uint8_t> MoviePalette::indices_of(const Bitmap<Colour>& picture) {
  Bitmap<std::uint8_t> indices(picture.width, picture.height);
  std::ranges::transform(picture.pixels, indices.pixels.begin(), [&](Colour colour) {
    const auto [entry, is_new] = known_.try_emplace(colour[0] << 16 | colour[1] << 8 | colour[2]);
    if (is_new) entry->second = nearest(colour);
    return entry->second;
  });
  return indices;
}

}  // namespace equipde
