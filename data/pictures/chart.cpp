#include "data/pictures/chart.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace equipde {
namespace {

constexpr Font key_font{.size = 13};
constexpr int key_pitch = 17;
constexpr int key_indent = 38;

/// The Okabe-Ito colours, which stay apart with any colour vision, and then the same with dashes.
Pen pen_of(std::size_t curve) {
  constexpr std::array<Colour, 7> colours{
      {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}, black}};
  const std::size_t round = curve / colours.size();
  return {colours[curve % colours.size()], 2, 1, 4.0 * round};
}

std::array<double, 2> span_of(const Chart& chart, int coordinate, double headroom) {
  std::vector<double> values;
  for (const Chart::Curve& curve : chart.curves) {
    for (const Point& point : curve.points) values.push_back(point[coordinate]);
  }
  const auto [least, most] = widened(range_of(values));
  return {least - headroom * (most - least), most + headroom * (most - least)};
}

std::array<double, 2> value_span(const Chart& chart) { return span_of(chart, 1, 0.05); }

/// Returns the width that it takes from the right of the box.
int draw_key(Canvas& canvas, const Box& box, std::span<const Chart::Curve> curves) {
  const std::size_t rows = (box.height + Panel::bottom_margin / 2) / key_pitch;
  const std::size_t shown = curves.size() <= rows ? curves.size() : rows - 1;
  const std::string rest = shown < curves.size() ? fmt::format("{} more", curves.size() - shown) : "";
  double text_width = key_font.width_of(rest);
  for (const Chart::Curve& curve : curves.first(shown))
    text_width = std::max(text_width, key_font.width_of(shortened(curve.name)));
  const double text_left = box.right() - text_width;
  for (std::size_t i = 0; i <= shown; ++i) {
    const double y = box.top + 7.0 + key_pitch * i;
    canvas.text(i < shown ? shortened(curves[i].name) : rest, {text_left, y}, key_font);
    if (i < shown) canvas.segment({text_left - 26, y}, {text_left - 7, y}, pen_of(i));
  }
  return key_indent + static_cast<int>(text_width);
}

}  // namespace

int Chart::left_margin(int height) const {
  return Panel::label_margin / 2 + AxisTicks::vertical(value_span(*this), height).label_width();
}

void Chart::draw(Canvas& canvas, Box box) const {
  if (curves.size() > 1) box.width -= draw_key(canvas, box, curves);
  const Panel panel = Panel::over(box, {span_of(*this, 0, 0), value_span(*this)}, title, x_label, "");
  panel.draw_grid(canvas);
  panel.draw_frame(canvas);
  for (std::size_t i = 0; i < curves.size(); ++i) {
    std::vector<Point> pixels;
    for (const Point& point : curves[i].points) pixels.push_back(panel.pixel(point));
    if (pixels.size() == 1) canvas.dot(pixels.front(), 3, pen_of(i).colour);
    canvas.line(pixels, pen_of(i));
  }
}

}  // namespace equipde
