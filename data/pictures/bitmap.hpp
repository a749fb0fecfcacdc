// A picture in memory, and its PNG file.
#pragma once

#include <filesystem>
#include <vector>

#include "data/pictures/colour_map.hpp"

namespace equipde {

/// Rows run from the top.
template <class Pixel>
struct Bitmap {
  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels;

  [[nodiscard]] Pixel& at(int x, int y) { return pixels[static_cast<std::size_t>(y) * width + x]; }
};

/// Both throw std::runtime_error.
[[nodiscard]] Bitmap<Colour> read_bitmap(const std::filesystem::path& png);
void write_bitmap(const std::filesystem::path& png, const Bitmap<Colour>& bitmap);

}  // namespace equipde
