#include "data/roundness_picture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace equipde {
namespace {

using Box = PicturePage::Box;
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

/// One for all contours: 1, 2 or 5 times a power of ten.
double magnification_for(std::span<const Entry> entries) {
  double most = most_magnification;
  for (const Entry& entry : entries) {
    const double mean = mean_of(entry.radii);
    for (const double radius : entry.radii)
      most = std::min(most, largest_drawn_departure / std::abs(radius / mean - 1));
  }
  if (most < 1) return 1;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  return decade * (most >= 5 * decade ? 5 : (most >= 2 * decade ? 2 : 1));
}

void contour_panel(PicturePage& page, const Box& box, std::span<const double> radii, double magnification) {
  const auto [least, most] = std::ranges::minmax(radii);
  page.begin_panel(box, fmt::format("{:.2g} cells", most - least));
  const double mean = mean_of(radii);
  page.line("$contour << END");
  for (std::size_t i = 0; i <= radii.size(); ++i) {
    page.line("{:e} {:e}", 2 * std::numbers::pi * i / radii.size(),
              1 + magnification * (radii[i % radii.size()] / mean - 1));
  }
  page.line("END");
  page.line("unset tics; unset border");
  page.line(
      "plot [-{0}:{0}] [-{0}:{0}] $contour using (cos($1)):(sin($1)) with lines lc '#aaaaaa', "
      "$contour using ($2 * cos($1)):($2 * sin($1)) with lines lw 2.5 lc '#b73779'",
      1.02 + largest_drawn_departure);
  page.end_panel();
}

}  // namespace

void draw(const RoundnessPicture& picture, const std::filesystem::path& path) {
  const int columns = std::max(static_cast<int>(picture.entries.size()), least_columns);
  PicturePage page(2 * margin + panel_size + (columns - 1) * column_pitch,
                   contours_top + panel_size + margin);
  const double magnification = magnification_for(picture.entries);
  page.label(picture.title, margin, 28, 15);
  page.label(fmt::format("Largest less least radius of the contour; its departure from a circle is drawn "
                         "{:g} times as large.",
                         magnification),
             margin, contours_top - 55, 12);
  double left = margin;
  for (const Entry& entry : picture.entries) {
    const Box map{left, maps_top, panel_size, panel_size};
    const Box contour{left, contours_top, panel_size, panel_size};
    left += column_pitch;
    if (entry.solution == nullptr) {
      page.empty_panel(map, shortened(entry.name));
      continue;
    }
    page.begin_panel(fitted(map, picture.extent), shortened(entry.name));
    page.line("unset tics; unset colorbox");
    page.colour_by_value(*picture.entries.front().solution);
    page.plot_map(reduced(*entry.solution, panel_size), picture.extent);
    page.end_panel();
    if (entry.radii.empty()) {
      page.empty_panel(contour, "");
    } else {
      contour_panel(page, contour, entry.radii, magnification);
    }
  }
  page.draw(path);
}

}  // namespace equipde
