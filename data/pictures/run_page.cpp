#include "data/pictures/run_page.hpp"

#include <algorithm>
#include <cmath>

namespace equipde {
namespace {

// In pixels.
constexpr int least_bar_height = 150;
constexpr int least_map_pitch = 300;  ///< Room for a title.
constexpr int least_chart_width = 420;
constexpr int chart_height = 120;
constexpr int edge_margin = 22;
constexpr int vertical_margins = Panel::top_margin + Panel::bottom_margin;

/// As many in each row as the others have, as far as can be.
int even_columns(std::size_t count, std::size_t most) {
  const std::size_t rows = (count + most - 1) / most;
  return static_cast<int>((count + rows - 1) / rows);
}

}  // namespace

RunPage::RunPage(const Panel& map, std::span<const ColourScale> scales, std::span<const Chart> charts,
                 int size) {
  if (!scales.empty()) place_maps(map, scales);
  if (charts.empty()) return;
  const int count = static_cast<int>(charts.size());
  if (scales.empty()) {
    const int pitch = std::max(size + 2 * Panel::label_margin, least_chart_width);
    place_charts(charts, {0, 0, pitch * std::min(count, 2), std::max(size * 3 / 5, chart_height)}, 2);
    return;
  }
  // The charts go beside the maps or below them, whichever makes the smaller page.
  RunPage beside = *this;
  beside.place_charts(charts,
                      {width, 0, least_chart_width,
                       std::clamp(height / count - vertical_margins, chart_height, 2 * chart_height)},
                      1);
  width = std::max(width, least_chart_width);
  place_charts(charts, {0, height, width, std::max(map.box.height / 6, chart_height)},
               width / least_chart_width);
  if (beside.width * beside.height < width * height) *this = std::move(beside);
}

int RunPage::bar_height(const Box& map) { return std::max(map.height, least_bar_height); }

void RunPage::place_maps(const Panel& map, std::span<const ColourScale> scales) {
  const int left = Panel::label_margin + map.y.label_width();
  int labels = 0;
  for (const ColourScale& scale : scales) labels = std::max(labels, scale.values.label_width());
  const int pitch =
      std::max(left + map.box.width + ColourScale::bar_gap + ColourScale::bar_width + labels + edge_margin,
               least_map_pitch);
  const int row_pitch =
      Panel::top_margin + std::max(map.box.height + Panel::bottom_margin, bar_height(map.box) + edge_margin);
  // The page is about twice as wide as it is high, or less.
  std::size_t most = 1;
  while ((most + 1) * pitch <= 2.7 * row_pitch * std::ceil(scales.size() / (most + 1.0))) ++most;
  const int columns = even_columns(scales.size(), most);
  for (int i = 0; i < std::ssize(scales); ++i) {
    map_boxes.push_back({i % columns * pitch + left, i / columns * row_pitch + Panel::top_margin,
                         map.box.width, map.box.height});
    height = (i / columns + 1) * row_pitch;
  }
  width = columns * pitch;
}

void RunPage::place_charts(std::span<const Chart> charts, const Box& area, std::size_t most_columns) {
  const int columns = even_columns(charts.size(), most_columns);
  const int pitch = area.width / columns;
  int left = area.left == 0 && !map_boxes.empty() ? map_boxes.front().left : 0;
  for (const Chart& chart : charts) left = std::max(left, chart.left_margin(area.height));
  for (int i = 0; i < std::ssize(charts); ++i) {
    const int top = area.top + i / columns * (area.height + vertical_margins);
    chart_boxes.push_back({area.left + i % columns * pitch + left, top + Panel::top_margin,
                           pitch - left - edge_margin, area.height});
    height = std::max(height, top + area.height + vertical_margins);
  }
  width = std::max(width, area.left + area.width);
}

}  // namespace equipde
