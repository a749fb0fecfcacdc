#include "data/pictures/roundness_picture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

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

void contour_panel(PicturePage& page, const Box& box, std::span<const double> radii,
                   std::array<double, 2> magnifications) {
  const auto [least, most] = std::ranges::minmax(radii);
  const double mean = mean_of(radii);
  page.begin_panel(box, fmt::format("{:.2g} cells", most - least));
  page.line("$contour << END");
  for (std::size_t i = 0; i <= radii.size(); ++i) {
    page.line("{:e} {:e}", 2 * std::numbers::pi * i / radii.size(), radii[i % radii.size()] / mean - 1);
  }
  page.line("END");
  page.line("unset tics; unset border; set label 'radius {:.2f}' at 0, 0 center", mean);
  const auto curve = [](double magnification, std::string_view style) {
    return fmt::format(
        "$contour using ((1 + {0:e} * $2) * cos($1)):((1 + {0:e} * $2) * sin($1)) with lines {1}",
        magnification, style);
  };
  const auto [coarse, fine] = magnifications;
  page.line("plot [-{0}:{0}] [-{0}:{0}] {1}, {2}", 1.02 + largest_drawn_departure,
            magnification_for(radii) >= fine ? curve(fine, "lw 1.5 lc '#2c92be'") : curve(0, "lc '#aaaaaa'"),
            curve(coarse, "lw 2.5 lc '#b73779'"));
  page.end_panel();
}

}  // namespace

void draw(const RoundnessPicture& picture, const std::filesystem::path& path) {
  const int columns = std::max(static_cast<int>(picture.entries.size()), least_columns);
  PicturePage page(2 * margin + panel_size + (columns - 1) * column_pitch,
                   contours_top + panel_size + margin);
  const std::array magnifications = magnifications_for(picture.entries);
  page.label(picture.title, margin, 28, 15);
  page.label(fmt::format("Out-of-roundness of the contour, magnified {:g} times (red) and, where there is "
                         "room, {:g} times (blue).",
                         magnifications[0], magnifications[1]),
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
      contour_panel(page, contour, entry.radii, magnifications);
    }
  }
  page.draw(path);
}

}  // namespace equipde
