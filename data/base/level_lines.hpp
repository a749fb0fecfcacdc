// Marching squares: lines through the places where something crosses the edges of a lattice.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace equipde {

using Point = std::array<double, 2>;
using Segment = std::array<Point, 2>;

/// `crossing(i, j, axis)` is the share of the way from node (i, j) to the next along axis 0 (x) or 1 (y) at
/// which a line crosses, or NaN. Three or four lines that enter one square meet inside it.
template <class Crossing>
[[nodiscard]] std::vector<Segment> trace_lines(std::span<const double> xs, std::span<const double> ys,
                                               const Crossing& crossing) {
  std::vector<Segment> segments;
  std::vector<Point> ends;
  for (int j = 0; j + 1 < std::ssize(ys); ++j) {
    for (int i = 0; i + 1 < std::ssize(xs); ++i) {
      ends.clear();
      for (const int side : {0, 1}) {
        if (const double share = crossing(i, j + side, 0); !std::isnan(share))
          ends.push_back({std::lerp(xs[i], xs[i + 1], share), ys[j + side]});
        if (const double share = crossing(i + side, j, 1); !std::isnan(share))
          ends.push_back({xs[i + side], std::lerp(ys[j], ys[j + 1], share)});
      }
      if (ends.size() == 2) segments.push_back({ends[0], ends[1]});
      if (ends.size() <= 2) continue;
      Point middle{};
      for (const Point& end : ends)
        middle = {middle[0] + end[0] / ends.size(), middle[1] + end[1] / ends.size()};
      for (const Point& end : ends) segments.push_back({end, middle});
    }
  }
  return segments;
}

}  // namespace equipde
