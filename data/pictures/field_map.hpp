// A field in colour, with its contours, outlines and arrows.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/pictures/panel.hpp"
#include "data/runs/run_notes.hpp"

namespace equipde {

/// Its fields are NaN outside the domain, and have no more cells than the panel has pixels.
struct FieldMap {
  Field values;
  std::vector<double> levels;  ///< Of the contours.

  std::optional<std::array<Field, 2>> arrows;
  double longest_arrow = 0;  ///< The size of the vector whose arrow just reaches the next.

  void draw(Canvas& canvas, const Panel& panel, const ColourScale& colours, const Outlines& outlines) const;
};

/// Where a field that spans `extent` has this value, by linear interpolation between the cells' centres.
[[nodiscard]] std::vector<Segment> contour_of(const Field& field, const Rectangle& extent, double level);

/// Whether these contours would cover so much of the box that they hide the field.
[[nodiscard]] bool would_crowd(const Field& field, std::span<const double> levels, const Box& box);

}  // namespace equipde
