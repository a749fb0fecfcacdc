#include "data/pictures/run_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "data/pictures/axis_ticks.hpp"
#include "data/pictures/gnuplot.hpp"

namespace equipde {
namespace {

// In pixels.
constexpr int top_margin = 44;
constexpr int bottom_margin = 62;
constexpr int label_margin = 44;  ///< Beside the labels of a vertical axis.
constexpr int key_margin = 180;
constexpr int bar_gap = 26;
constexpr int bar_width = 18;
constexpr int least_bar_height = 150;
constexpr int least_chart_height = 140;
constexpr int heading_height = 24;
constexpr int title_font = 14;

/// The Okabe-Ito colours, which stay apart with any colour vision.
constexpr std::array line_colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                  "#e69f00", "#56b4e9", "#000000"};

struct Margins {
  int left = 0;
  int right = label_margin;
};

/// Stacks each panel in the column that is shortest so far.
class Columns {
 public:
  Columns(std::size_t panels, int size, Margins margins)
      : left_(margins.left),
        pitch_(margins.left + size + margins.right),
        heights_(std::min<std::size_t>(panels, panels > 8 ? 3 : 2)) {}

  PixelBox place(int width, int height) {
    const auto column = std::ranges::min_element(heights_);
    const PixelBox box{static_cast<int>(column - heights_.begin()) * pitch_ + left_, *column + top_margin,
                       width, height};
    *column += top_margin + height + bottom_margin;
    return box;
  }

  [[nodiscard]] int width() const { return pitch_ * static_cast<int>(heights_.size()); }
  [[nodiscard]] int height() const { return std::ranges::max(heights_); }

 private:
  int left_;
  int pitch_;
  std::vector<int> heights_;
};

/// Of the points' times (0) or values (1).
std::array<double, 2> range_of(const Chart& chart, int coordinate) {
  std::array<double, 2> range{NAN, NAN};
  for (const Curve& curve : chart) {
    for (const auto& point : curve.points)
      range = {std::fmin(range[0], point[coordinate]), std::fmax(range[1], point[coordinate])};
  }
  return widened(range);
}

AxisTicks value_ticks(const Chart& chart, int height) {
  const auto [least, most] = range_of(chart, 1);
  const double headroom = 0.05 * (most - least);
  return AxisTicks::vertical({least - headroom, most + headroom}, height);
}

/// The border runs just outside `box`.
void begin_panel(PicturePage& page, const PixelBox& box, std::string_view title) {
  page.begin_panel({box.left - 0.5, box.top - 0.5, box.width + 1.0, box.height + 1.0}, title);
}

void draw_axes(PicturePage& page, const MapPanel& panel, const Rectangle& extent) {
  const PixelBox& map = panel.map;
  const AxisTicks y = AxisTicks::vertical(extent.y, map.height);
  begin_panel(page, map, panel.title);
  page.label("y", map.left - y.label_width() - label_margin + 8, map.top + map.height / 2.0, 12);
  page.line("{}; {}", AxisTicks::horizontal(extent.x, map.width).gnuplot_commands("x"),
            y.gnuplot_commands("y"));
  page.line("set xlabel 'x'; plot NaN");
  page.end_panel();

  begin_panel(page, panel.bar, "");
  page.line("{}", AxisTicks::vertical(panel.range, panel.bar.height).gnuplot_commands("y2"));
  page.line("unset xtics; unset ytics; plot [0:1] [0:1] NaN axes x1y2");
  page.end_panel();
}

void draw_chart(PicturePage& page, const Chart& chart, const PixelBox& box) {
  std::vector<std::string> plots;
  for (const Curve& curve : chart) {
    if (curve.points.empty()) continue;
    const std::size_t index = plots.size();
    page.line("$curve{} << END", index);
    for (const auto& [time, value] : curve.points) page.line("{} {}", time, value);
    page.line("END");
    plots.push_back(fmt::format("$curve{} with {} lw 2 dt {} lc '{}' title {} noenhanced", index,
                                curve.points.size() == 1 ? "points pt 7" : "lines",
                                1 + index / line_colours.size(), line_colours[index % line_colours.size()],
                                gnuplot_text(shortened(curve.name))));
  }
  if (plots.empty()) plots.emplace_back("NaN notitle");
  begin_panel(page, box, chart.size() == 1 ? chart.front().name : "");
  page.line("{}; {}", AxisTicks::horizontal(range_of(chart, 0), box.width).gnuplot_commands("x"),
            value_ticks(chart, box.height).gnuplot_commands("y"));
  if (chart.size() > 1) page.line("set key at graph 1.01, 1 left top Left reverse samplen 1 font ',10'");
  page.line("set xlabel 't'; set grid lt 1 lc '#e4e4e4'; plot {}", fmt::join(plots, ", "));
  page.end_panel();
}

}  // namespace

Bitmap<Colour> draw_page(std::span<MapPanel> maps, const Rectangle& extent, std::span<const Chart> charts,
                         int size, const std::filesystem::path& scratch) {
  const PicturePage::Box shape = fitted({0, 0, 1.0 * size, 1.0 * size}, extent);
  const int width = static_cast<int>(std::lround(shape.width));
  const int height = static_cast<int>(std::lround(shape.height));
  const int bar_height = std::max(height, least_bar_height);
  // Beside a square map, two charts take the same height.
  const int chart_height =
      std::max(maps.empty() ? size * 3 / 5 : (size - top_margin - bottom_margin) / 2, least_chart_height);

  Margins margins;
  for (const MapPanel& panel : maps) {
    margins.left = label_margin + AxisTicks::vertical(extent.y, height).label_width();
    margins.right = std::max(margins.right, bar_gap + bar_width + label_margin +
                                                AxisTicks::vertical(panel.range, bar_height).label_width());
  }
  for (const Chart& chart : charts) {
    margins.left = std::max(margins.left, label_margin + value_ticks(chart, chart_height).label_width());
    if (chart.size() > 1) margins.right = std::max(margins.right, key_margin);
  }

  Columns columns(maps.size() + charts.size(), size, margins);
  for (MapPanel& panel : maps) {
    const PixelBox box = columns.place(width, bar_height);
    panel.map = {box.left, box.top, width, height};
    panel.bar = {box.left + width + bar_gap, box.top, bar_width, bar_height};
    panel.heading = {box.left, box.top - 10 - heading_height, size + margins.right, heading_height};
  }
  std::vector<PixelBox> chart_boxes(charts.size());
  for (PixelBox& box : chart_boxes) box = columns.place(size, chart_height);

  PicturePage page(columns.width(), columns.height());
  for (const MapPanel& panel : maps) draw_axes(page, panel, extent);
  for (std::size_t i = 0; i < charts.size(); ++i) draw_chart(page, charts[i], chart_boxes[i]);
  page.draw(scratch);
  return read_bitmap(scratch);
}

Bitmap<Colour> draw_titles(std::span<const std::string> titles, const PixelBox& heading,
                           const std::filesystem::path& scratch) {
  PicturePage page(heading.width, heading.height * static_cast<int>(titles.size()));
  for (std::size_t i = 0; i < titles.size(); ++i)
    page.label(titles[i], 0, (i + 0.5) * heading.height, title_font);
  page.line("unset key; unset tics; unset border; set margins 0, 0, 0, 0; plot [0:1] [0:1] NaN");
  page.draw(scratch);
  return read_bitmap(scratch);
}

}  // namespace equipde
