// The page of a run's picture: its panels' places, axes and charts. Maps and colour bars are left blank, to
// be painted in.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/pictures/bitmap.hpp"
#include "data/pictures/picture_page.hpp"

namespace equipde {

struct PixelBox {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

struct MapPanel {
  std::string title;
  std::array<double, 2> range{};
  PixelBox map;
  PixelBox bar;
  PixelBox heading;  ///< Where the title stands.
};

struct Curve {
  std::string name;
  std::vector<std::array<double, 2>> points;
};

using Chart = std::vector<Curve>;

/// Sets the boxes of `maps`, whose longer side has `size` pixels. `scratch` is overwritten.
[[nodiscard]] Bitmap<Colour> draw_page(std::span<MapPanel> maps, const Rectangle& extent,
                                       std::span<const Chart> charts, int size,
                                       const std::filesystem::path& scratch);

/// The titles, one below the other, each as it would look in a box of `heading`'s size.
[[nodiscard]] Bitmap<Colour> draw_titles(std::span<const std::string> titles, const PixelBox& heading,
                                         const std::filesystem::path& scratch);

}  // namespace equipde
