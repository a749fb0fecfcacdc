#include "data/pictures/field_map.hpp"

#include <algorithm>
#include <cmath>

#include "data/base/gaps.hpp"

namespace equipde {
namespace {

constexpr int arrow_pitch = 28;  ///< In pixels.

/// With more cells than this along an axis, the outline's own line covers the steps between them.
constexpr int most_cells_to_trim = 512;

std::vector<double> centres_and_walls(std::array<double, 2> span, int cells) {
  std::vector<double> places{span[0]};
  for (int i = 0; i < cells; ++i) places.push_back(std::lerp(span[0], span[1], (i + 0.5) / cells));
  places.push_back(span[1]);
  return places;
}

/// With a border of its values on the walls, extrapolated linearly.
Field with_walls(const Field& field) {
  Field wide(field.nx + 2, field.ny + 2);
  const auto beyond = [](double last, double before) { return last + (last - before) / 2; };
  for (int y = 1; y <= field.ny; ++y) {
    for (int x = 1; x <= field.nx; ++x) wide.at(x, y) = field.at(x - 1, y - 1);
    wide.at(0, y) = beyond(wide.at(1, y), wide.at(std::min(2, field.nx), y));
    wide.at(field.nx + 1, y) = beyond(wide.at(field.nx, y), wide.at(std::max(field.nx - 1, 1), y));
  }
  for (int x = 0; x < wide.nx; ++x) {
    wide.at(x, 0) = beyond(wide.at(x, 1), wide.at(x, std::min(2, field.ny)));
    wide.at(x, field.ny + 1) = beyond(wide.at(x, field.ny), wide.at(x, std::max(field.ny - 1, 1)));
  }
  return wide;
}

/// Black or white, whichever stands out more.
Colour contrast_to(Colour colour) {
  return 0.3 * colour[0] + 0.6 * colour[1] + 0.1 * colour[2] > 110 ? black : white;
}

void draw_arrow(Canvas& canvas, const Point& middle, const Point& along, Colour colour) {
  const auto at = [&](double ahead, double aside) {
    return Point{middle[0] + ahead * along[0] - aside * along[1],
                 middle[1] + ahead * along[1] + aside * along[0]};
  };
  const double head = std::min(0.4, 6 / std::hypot(along[0], along[1]));
  const Point tip = at(0.5, 0);
  canvas.line(std::array{at(-0.5, 0), tip, at(0.5 - head, head / 2), tip, at(0.5 - head, -head / 2)},
              {colour, 1.3});
}

void draw_arrows(Canvas& canvas, const Panel& panel, const ColourScale& colours, const FieldMap& map,
                 const std::array<Field, 2>& vector) {
  const Box& box = panel.box;
  const auto& [across, up] = vector;
  const int columns = std::clamp(box.width / arrow_pitch, 1, across.nx);
  const int rows = std::clamp(box.height / arrow_pitch, 1, across.ny);
  // On a stretched map an arrow still points along the flow.
  const double stretch =
      box.height / (panel.y.range[1] - panel.y.range[0]) * (panel.x.range[1] - panel.x.range[0]) / box.width;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      const int x = (2 * column + 1) * across.nx / (2 * columns);
      const int y = (2 * row + 1) * across.ny / (2 * rows);
      const double length =
          std::min(std::hypot(across.at(x, y), up.at(x, y)) / map.longest_arrow, 1.0) * arrow_pitch;
      if (!(length >= 1)) continue;
      const double angle = std::atan2(stretch * up.at(x, y), across.at(x, y));
      draw_arrow(
          canvas,
          {box.left + (column + 0.5) * box.width / columns, box.bottom() - (row + 0.5) * box.height / rows},
          {length * std::cos(angle), -length * std::sin(angle)},
          contrast_to(colours.at(map.values.at(x, y))));
    }
  }
}

}  // namespace

void FieldMap::draw(Canvas& canvas, const Panel& panel, const ColourScale& colours,
                    const Outlines& outlines) const {
  const std::vector<Segment> edge = panel.pixels(outlines.domain);
  const bool is_trimmed = !edge.empty() && std::max(values.nx, values.ny) <= most_cells_to_trim;
  canvas.within(panel.box, is_trimmed ? edge : std::span<const Segment>(), [&] {
    colours.paint(canvas, panel.box, is_trimmed ? spread_outwards(spread_outwards(values)) : values);
    for (const double level : levels)
      canvas.segments(panel.pixels(contour_of(values, {panel.x.range, panel.y.range}, level)),
                      {contrast_to(colours.at(level)), 1, 0.55});
    const std::vector<Segment> materials = panel.pixels(outlines.materials);
    canvas.segments(materials, {white, 3, 0.6});
    canvas.segments(materials, {black, 1.3});
  });
  canvas.within(panel.box, {}, [&] {
    canvas.segments(edge, {black, 1.5});
    if (arrows) draw_arrows(canvas, panel, colours, *this, *arrows);
  });
}

std::vector<Segment> contour_of(const Field& field, const Rectangle& extent, double level) {
  const Field wide = with_walls(field);
  return trace_lines(centres_and_walls(extent.x, field.nx), centres_and_walls(extent.y, field.ny),
                     [&](int i, int j, int axis) {
                       const double from = wide.at(i, j);
                       const double to = wide.at(i + 1 - axis, j + axis);
                       return (from < level) != (to < level) ? (level - from) / (to - from) : NAN;
                     });
}

bool would_crowd(const Field& field, std::span<const double> levels, const Box& box) {
  constexpr double least_mean_gap = 16;  // In pixels; found by looking at the examples.
  const Rectangle pixels{{0, 1.0 * box.width}, {0, 1.0 * box.height}};
  double length = 0;
  for (const double level : levels) {
    for (const auto& [from, to] : contour_of(field, pixels, level))
      length += std::hypot(to[0] - from[0], to[1] - from[1]);
  }
  return length * least_mean_gap > 1.0 * box.width * box.height;
}

}  // namespace equipde
