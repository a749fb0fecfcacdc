// Draws a comparison of operators: the solution, charts of their figures, and a map of each one's error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/pictures/panel.hpp"

namespace equipde {

/// It points to fields that must outlive it.
struct ComparisonPicture {
  struct Entry {
    std::string name;
    const Field* space_error_map = nullptr;  ///< Null if the run failed.
    double error = 0;                        ///< Root mean square, as is the next.
    double space_error = 0;
    double direction_dependence = 0;
  };

  std::string title;
  std::string subtitle;
  std::string solution_title;
  const Field* solution = nullptr;
  Rectangle extent;
  std::vector<Entry> entries;
};

/// Writes a PNG. Throws std::runtime_error.
void draw(const ComparisonPicture& picture, const std::filesystem::path& path);

}  // namespace equipde
