#include "data/pictures/roundness_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

namespace equipde {
namespace {

using Entry = RoundnessPicture::Entry;

constexpr int panel_size = 200;
constexpr int column_pitch = 215;
constexpr int least_columns = 5;  ///< Room for the headings.
constexpr int margin = 20;
constexpr int maps_top = 90;
constexpr int contours_top = 375;

/// The least round contour strays from its circle by at most this share of the radius.
constexpr double largest_drawn_departure = 0.25;
constexpr double most_magnification = 1e4;

double mean_of(std::span<const double> radii) {
  return std::accumulate(radii.begin(), radii.end(), 0.0) / static_cast<double>(radii.size());
}

/// The largest magnification that a contour has room for, of 1, 2 or 5 times a power of ten.
double magnification_for(std::span<const double> radii) {
  double most = most_magnification;
  const double mean = mean_of(radii);
  for (const double radius : radii)
    most = std::min(most, largest_drawn_departure / std::abs(radius / mean - 1));
  if (most < 1) return 1;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  return decade * (most >= 5 * decade ? 5 : (most >= 2 * decade ? 2 : 1));
}

/// Shared by all contours: one that suits the least round, and one that suits the next that it leaves looking
/// round.
std::array<double, 2> magnifications_for(std::span<const Entry> entries) {
  std::set<double> suited{most_magnification};
  for (const Entry& entry : entries) suited.insert(magnification_for(entry.radii));
  const auto finer = suited.lower_bound(10 * *suited.begin());
  return {*suited.begin(), finer != suited.end() ? *finer : 10 * *suited.begin()};
}

void contour_panel(Canvas& canvas, const Box& box, std::span<const double> radii,
                   std::array<double, 2> magnifications) {
  const auto [least, most] = std::ranges::minmax(radii);
  const double mean = mean_of(radii);
  constexpr double reach = 1.02 + largest_drawn_departure;
  const Panel panel{box, {{-reach, reach}}, {{-reach, reach}}};
  canvas.text(fmt::format("{:.2g} cells", most - least), {1.0 * box.left, box.top - 20.0},
              {.size = 17, .colour = black});
  canvas.text(fmt::format("radius {:.2f}", mean), box.centre(), {.anchor = Font::centre});
  const auto curve = [&](double magnification, const Pen& pen) {
    std::vector<Point> points;
    for (std::size_t i = 0; i <= radii.size(); ++i) {
      const double angle = 2 * std::numbers::pi * i / radii.size();
      const double radius = 1 + magnification * (radii[i % radii.size()] / mean - 1);
      points.push_back(panel.pixel({radius * std::cos(angle), radius * std::sin(angle)}));
    }
    canvas.line(points, pen);
  };
  const auto [coarse, fine] = magnifications;
  if (magnification_for(radii) >= fine) {
    curve(fine, {{44, 146, 190}, 1.5});
  } else {
    curve(0, {{170, 170, 170}});
  }
  curve(coarse, {{183, 55, 121}, 2.5});
}

}  // namespace

void draw(const RoundnessPicture& picture, const std::filesystem::path& path) {
  const int columns = std::max(static_cast<int>(picture.entries.size()), least_columns);
  Canvas canvas(2 * margin + panel_size + (columns - 1) * column_pitch, contours_top + panel_size + margin);
  const std::array magnifications = magnifications_for(picture.entries);
  canvas.text(picture.title, {margin, 28}, {.size = 19, .colour = black});
  canvas.text(fmt::format("Out-of-roundness of the contour, magnified {:g} times (red) and, where there is "
                          "room, {:g} times (blue).",
                          magnifications[0], magnifications[1]),
              {margin, contours_top - 55}, {.size = 16});
  const ColourScale colours{ColourMap("viridis"),
                            {widened(range_of(picture.entries.front().solution->values))}};
  int left = margin;
  for (const Entry& entry : picture.entries) {
    const Box map{left, maps_top, panel_size, panel_size};
    const Box contour{left, contours_top, panel_size, panel_size};
    left += column_pitch;
    if (entry.solution == nullptr) {
      draw_failure(canvas, map, shortened(entry.name));
      continue;
    }
    const Panel panel{.box = fitted(map, picture.extent), .title = shortened(entry.name)};
    colours.paint(canvas, panel.box, reduced(*entry.solution, panel.box));
    panel.draw_frame(canvas);
    if (entry.radii.empty()) {
      draw_failure(canvas, contour, "");
    } else {
      contour_panel(canvas, contour, entry.radii, magnifications);
    }
  }
  write_bitmap(path, canvas.pixels());
}

}  // namespace equipde
