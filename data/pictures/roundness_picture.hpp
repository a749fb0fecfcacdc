// Draws solutions side by side, and under each its contour with the departure from a circle magnified.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/pictures/panel.hpp"

namespace equipde {

/// It points to data that must outlive it.
struct RoundnessPicture {
  struct Entry {
    std::string name;
    const Field* solution = nullptr;  ///< Null if the run failed.
    std::span<const double> radii;    ///< In cells, at even angles; empty if there is no closed contour.
  };

  std::string title;
  Rectangle extent;
  std::vector<Entry> entries;  ///< The first sets the colours.
};

/// Writes a PNG. Throws std::runtime_error.
void draw(const RoundnessPicture& picture, const std::filesystem::path& path);

}  // namespace equipde
