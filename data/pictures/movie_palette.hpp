// The 256 colours to which a movie's frames are rounded.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "data/pictures/gif_file.hpp"

namespace equipde {

class MoviePalette {
 public:
  /// The map's colours, darker and lighter ones for the lines over them, and greys for text.
  explicit MoviePalette(const ColourMap& map);

  [[nodiscard]] const std::array<Colour, GifFile::palette_size>& colours() const { return colours_; }
  [[nodiscard]] Bitmap<std::uint8_t> indices_of(const Bitmap<Colour>& picture);

 private:
  [[nodiscard]] std::uint8_t nearest(Colour colour) const;

  std::array<Colour, GifFile::palette_size> colours_{};
  std::unordered_map<int, std::uint8_t> known_;
};

}  // namespace equipde
