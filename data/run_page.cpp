#include "data/run_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/gnuplot.hpp"

namespace equipde {
namespace {

// In pixels.
constexpr int left_margin = 105;
constexpr int right_margin = 130;
constexpr int top_margin = 44;
constexpr int bottom_margin = 62;
constexpr int bar_gap = 26;
constexpr int bar_width = 18;
constexpr int least_bar_height = 150;
constexpr int least_chart_height = 140;
constexpr int heading_height = 24;
constexpr int digit_width = 10;
constexpr int title_font = 14;

/// The Okabe-Ito colours, which stay apart with any colour vision.
constexpr std::array line_colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                  "#e69f00", "#56b4e9", "#000000"};

/// Stacks each panel in the column that is shortest so far.
class Columns {
 public:
  Columns(std::size_t panels, int size)
      : pitch_(left_margin + size + right_margin),
        heights_(panels == 1   ? 1
                 : panels <= 8 ? 2
                               : 3) {}

  PixelBox place(int width, int height) {
    const auto column = std::ranges::min_element(heights_);
    const PixelBox box{static_cast<int>(column - heights_.begin()) * pitch_ + left_margin,
                       *column + top_margin, width, height};
    *column += top_margin + height + bottom_margin;
    return box;
  }

  [[nodiscard]] int pitch() const { return pitch_; }
  [[nodiscard]] int width() const { return pitch_ * static_cast<int>(heights_.size()); }
  [[nodiscard]] int height() const { return std::ranges::max(heights_); }

 private:
  int pitch_;
  std::vector<int> heights_;
};

/// Ticks stand at multiples of 1, 2 or 5 times a power of ten, far enough apart for their labels. Returns
/// about how many characters those have.
int set_axis(PicturePage& page, std::string_view axis, std::array<double, 2> range, int pixels) {
  const double room = axis == "x" ? 70 : 40;
  const double least_step = (range[1] - range[0]) / std::max(pixels / room, axis == "y2" ? 5.0 : 2.0);
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    if (factor * power >= least_step) step = factor * power;
  }
  const double size = std::max(std::abs(range[0]), std::abs(range[1]));
  const int digits = static_cast<int>(std::clamp(std::ceil(std::log10(size / step)) + 1, 5.0, 17.0));
  page.line("set {0}range [{1:.17e}:{2:.17e}]; set {0}tics {3:.17e} format '%.{4}g'", axis, range[0],
            range[1], step, digits);
  std::size_t characters = 0;
  for (const double tick :
       {std::ceil(range[0] / step), std::ceil(range[0] / step) + 1, std::floor(range[1] / step)})
    characters = std::max(characters, fmt::formatted_size("{:.{}g}", tick * step, digits));
  return static_cast<int>(characters);
}

/// The border runs just outside `box`.
void begin_panel(PicturePage& page, const PixelBox& box, std::string_view title) {
  page.begin_panel({box.left - 0.5, box.top - 0.5, box.width + 1.0, box.height + 1.0}, title);
}

void draw_axes(PicturePage& page, const MapPanel& panel, const Rectangle& extent) {
  begin_panel(page, panel.map, panel.title);
  set_axis(page, "x", extent.x, panel.map.width);
  const int label_room = 34 + digit_width * set_axis(page, "y", extent.y, panel.map.height);
  page.label("y", std::max(panel.map.left - label_room, 2), panel.map.top + panel.map.height / 2.0, 12);
  page.line("set xlabel 'x'; plot NaN");
  page.end_panel();

  begin_panel(page, panel.bar, "");
  set_axis(page, "y2", panel.range, panel.bar.height);
  page.line("unset xtics; unset ytics; plot [0:1] [0:1] NaN axes x1y2");
  page.end_panel();
}

void draw_chart(PicturePage& page, const Chart& chart, const PixelBox& box) {
  std::array<double, 2> times{NAN, NAN};
  std::array<double, 2> values{NAN, NAN};
  std::vector<std::string> plots{"NaN notitle"};
  for (const Curve& curve : chart) {
    if (curve.points.empty()) continue;
    page.line("$curve{} << END", plots.size());
    for (const auto& [time, value] : curve.points) {
      page.line("{} {}", time, value);
      times = {std::fmin(times[0], time), std::fmax(times[1], time)};
      values = {std::fmin(values[0], value), std::fmax(values[1], value)};
    }
    page.line("END");
    const std::size_t index = plots.size() - 1;
    plots.push_back(fmt::format("$curve{} with {} lw 2 dt {} lc '{}' title {} noenhanced", plots.size(),
                                curve.points.size() == 1 ? "points pt 7" : "lines",
                                1 + index / line_colours.size(), line_colours[index % line_colours.size()],
                                gnuplot_text(shortened(curve.name))));
  }
  values = widened(values);
  const double headroom = 0.05 * (values[1] - values[0]);
  begin_panel(page, box, chart.size() == 1 ? chart.front().name : "");
  set_axis(page, "x", widened(times), box.width);
  set_axis(page, "y", {values[0] - headroom, values[1] + headroom}, box.height);
  if (chart.size() > 1) page.line("set key at graph 1.01, 1 left top Left reverse samplen 1 font ',10'");
  page.line("set xlabel 't'; set grid lt 1 lc '#e4e4e4'; plot {}", fmt::join(plots, ", "));
  page.end_panel();
}

}  // namespace

Bitmap<Colour> draw_page(std::span<MapPanel> maps, const Rectangle& extent, std::span<const Chart> charts,
                         int size, const std::filesystem::path& scratch) {
  Columns columns(maps.size() + charts.size(), size);
  const PicturePage::Box shape = fitted({0, 0, 1.0 * size, 1.0 * size}, extent);
  const int width = static_cast<int>(std::lround(shape.width));
  const int height = static_cast<int>(std::lround(shape.height));
  for (MapPanel& panel : maps) {
    const PixelBox box = columns.place(width, std::max(height, least_bar_height));
    panel.map = {box.left, box.top, width, height};
    panel.bar = {box.left + width + bar_gap, box.top, bar_width, box.height};
    panel.heading = {box.left, box.top - 10 - heading_height, columns.pitch() - left_margin, heading_height};
  }
  // Beside a square map, two charts take the same height.
  const int chart_height =
      std::max(maps.empty() ? size * 3 / 5 : (size - top_margin - bottom_margin) / 2, least_chart_height);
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
