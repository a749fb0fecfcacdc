// The parts that all pictures are made of: a box with two axes, a coloured field, and a colour bar.
#pragma once

#include <string>
#include <string_view>

#include "data/base/field.hpp"
#include "data/pictures/axis_ticks.hpp"
#include "data/pictures/canvas.hpp"

namespace equipde {

/// The walls' positions.
struct Rectangle {
  std::array<double, 2> x{};
  std::array<double, 2> y{};
};

struct Panel {
  // The room around the box, in pixels.
  static constexpr int top_margin = 42;
  static constexpr int bottom_margin = 54;
  static constexpr int label_margin = 40;  ///< Beside the labels of a vertical axis.

  Box box;
  AxisTicks x;
  AxisTicks y;
  std::string title;
  std::string x_label;
  std::string y_label;

  /// With ticks that suit the box.
  [[nodiscard]] static Panel over(const Box& box, const Rectangle& extent, std::string title,
                                  std::string x_label, std::string y_label);

  [[nodiscard]] Point pixel(const Point& point) const {
    return {box.left + box.width * x.share(point[0]), box.bottom() - box.height * y.share(point[1])};
  }
  [[nodiscard]] std::vector<Segment> pixels(std::span<const Segment> segments) const;

  void draw_grid(Canvas& canvas) const;
  /// The border, the ticks and all text.
  void draw_frame(Canvas& canvas) const;
};

struct ColourScale {
  static constexpr int bar_gap = 26;
  static constexpr int bar_width = 18;

  ColourMap map;
  AxisTicks values;

  /// White for NaN.
  [[nodiscard]] Colour at(double value) const;

  /// Fills the box with a field that has no more cells than it has pixels, y up.
  void paint(Canvas& canvas, const Box& box, const Field& field) const;

  /// To the right of `beside`, and level with its top.
  void draw_bar(Canvas& canvas, const Box& beside, int height) const;
};

/// In place of a panel, for a run that failed.
void draw_failure(Canvas& canvas, const Box& box, std::string_view title);

/// The part of a square `box` that has the shape of `extent`. A very thin one is stretched.
[[nodiscard]] Box fitted(Box box, const Rectangle& extent);

/// At most one value for each pixel of `box`: of each block of cells, the one of largest size.
[[nodiscard]] Field reduced(const Field& field, const Box& box);

/// Keeps the end of a long name, which for a path is what tells it apart.
[[nodiscard]] std::string shortened(const std::string& name);

}  // namespace equipde
