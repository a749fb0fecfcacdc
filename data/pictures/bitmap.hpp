// A picture in memory, and its PNG file.
#pragma once

#include <filesystem>
#include <vector>

#include "data/pictures/colour_map.hpp"

namespace equipde {

/// Rows run from the top.
template <class Pixel>
struct Bitmap {
  int width;
  int height;
  std::vector<Pixel> pixels;

  Bitmap(int width, int height)
      : width(width), height(height), pixels(static_cast<std::size_t>(width) * height) {}

  [[nodiscard]] Pixel& at(int x, int y) { return pixels[static_cast<std::size_t>(y) * width + x]; }
  [[nodiscard]] Pixel at(int x, int y) const { return pixels[static_cast<std::size_t>(y) * width + x]; }
};

/// Throws WriteError.
void write_bitmap(const std::filesystem::path& png, const Bitmap<Colour>& bitmap);

}  // namespace equipde
