// Where the maps and charts of a run's picture stand. The maps get most of the page.
#pragma once

#include <span>
#include <vector>

#include "data/pictures/chart.hpp"

namespace equipde {

struct RunPage {
  RunPage() = default;

  /// One map for each colour scale, with the size of `map`. With no maps, charts are `size` pixels wide.
  RunPage(const Panel& map, std::span<const ColourScale> scales, std::span<const Chart> charts, int size);

  [[nodiscard]] static int bar_height(const Box& map);

  int width = 0;
  int height = 0;
  std::vector<Box> map_boxes;
  std::vector<Box> chart_boxes;

 private:
  void place_maps(const Panel& map, std::span<const ColourScale> scales);

  /// In rows that fill the width of `area`, whose height is that of each chart's curves.
  void place_charts(std::span<const Chart> charts, const Box& area, std::size_t most_columns);
};

}  // namespace equipde
