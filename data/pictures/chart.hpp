// Curves over one axis, with a key if there are several.
#pragma once

#include <string>
#include <vector>

#include "data/pictures/panel.hpp"

namespace equipde {

struct Chart {
  struct Curve {
    std::string name;
    std::vector<Point> points;  ///< One whose value is NaN leaves a gap.
  };

  std::string title;
  std::string x_label;
  std::vector<Curve> curves;

  /// Of the labels on its left, when its curves have this height.
  [[nodiscard]] int left_margin(int height) const;

  /// The key takes its room from the right of `box`.
  void draw(Canvas& canvas, Box box) const;
};

}  // namespace equipde
