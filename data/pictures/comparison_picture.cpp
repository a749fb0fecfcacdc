#include "data/pictures/comparison_picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "data/pictures/gnuplot.hpp"

namespace equipde {
namespace {

using Entry = ComparisonPicture::Entry;

// The page is a title above a grid of square panels, in pixels.
constexpr int columns = 3;
constexpr int panel_size = 400;
constexpr int column_pitch = 570;
constexpr int row_pitch = 520;
constexpr int left_margin = 80;
constexpr int top_margin = 150;
constexpr int colour_bar_gap = 14;
constexpr int colour_bar_width = 16;

constexpr int most_map_decades = 7;

// Nine even samples of the perceptually uniform map by Smith, van der Walt and Firing (CC0).
constexpr std::string_view magma =
    "(0 '#000004', 1 '#1d1147', 2 '#51127c', 3 '#832681', 4 '#b73779', "
    "5 '#e75263', 6 '#fc8961', 7 '#fec488', 8 '#fcfdbf')";

/// Whole powers of ten, by their exponents.
struct Decades {
  int low;
  int high;
};

Decades decades_around(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value) || value <= 0; });
  if (values.empty()) return {-16, -15};
  const auto [least, most] = std::ranges::minmax(values);
  return {static_cast<int>(std::ceil(std::log10(least))) - 1,
          static_cast<int>(std::floor(std::log10(most))) + 1};
}

/// One scale for all maps, from below the best operator's typical error to the worst one's largest.
Decades map_decades(std::span<const Entry> entries) {
  std::vector<double> sizes;
  for (const Entry& entry : entries) {
    if (entry.space_error_map == nullptr) continue;
    const auto [least, most] = range_of(*entry.space_error_map);
    sizes.insert(sizes.end(), {entry.space_error / 3, std::max(-least, most)});
  }
  const Decades all = decades_around(sizes);
  return {std::max(all.low, all.high - most_map_decades), all.high};
}

class ComparisonPage : public PicturePage {
 public:
  explicit ComparisonPage(const ComparisonPicture& picture)
      : PicturePage(
            columns * column_pitch + 20,
            top_margin + row_pitch * (1 + (std::ssize(picture.entries) + columns - 1) / columns) - 30),
        picture_(picture) {
    label(picture.title, left_margin, 36, 20);
    label(picture.subtitle, left_margin, 76, 13);
    colour_by_value(*picture.solution);
    map_panel(0, picture.solution_title, reduced(*picture.solution, panel_size));
    dot_chart(1, "Error (rms)", "#b73779", &Entry::space_error, &Entry::error);
    dot_chart(2, "Direction dependence of the Laplacian", "#2c728e", &Entry::direction_dependence);
    const Decades scale = map_decades(picture.entries);
    for (int i = 0; i < std::ssize(picture.entries); ++i) error_panel(columns + i, picture.entries[i], scale);
  }

 private:
  static Box panel_box(int index) {
    const int row = index / columns;
    return {left_margin + 1.0 * column_pitch * (index % columns), top_margin + 1.0 * row_pitch * row,
            panel_size, panel_size};
  }

  void decade_tics(std::string_view axis, Decades scale) {
    line("set {}range [{}:{}]; set {}tics {}", axis, scale.low, scale.high, axis,
         (scale.high - scale.low) / 8 + 1);
    line("set format {} '10^{{%.0f}}'", axis);
  }

  /// The colour range and palette are already set.
  void map_panel(int index, const std::string& title, const Field& field) {
    const Rectangle& extent = picture_.extent;
    const Box box = fitted(panel_box(index), extent);
    begin_panel(box, title);
    const double bar_height = std::max(box.height, panel_size / 2.0);
    line("set colorbox vertical user origin screen {}, {} size screen {}, {} noborder",
         screen_x(box.left + box.width + colour_bar_gap), 1 - screen_y(box.top + bar_height),
         screen_x(colour_bar_width), screen_y(bar_height));
    line("set xlabel 'x' offset 0, 0.7; set ylabel 'y' norotate offset 1.5, 0");
    if (box.width < 0.6 * box.height) line("set xtics ({:e}, {:e})", extent.x[0], extent.x[1]);
    if (box.width > 3 * box.height) line("set ytics ({:e}, {:e})", extent.y[0], extent.y[1]);
    plot_map(field, extent);
    end_panel();
  }

  void error_panel(int index, const Entry& entry, Decades scale) {
    if (entry.space_error_map == nullptr) {
      empty_panel(panel_box(index), shortened(entry.name));
      return;
    }
    Field exponents = reduced(*entry.space_error_map, panel_size);
    for (double& value : exponents.values) value = std::max<double>(std::log10(std::abs(value)), scale.low);
    line("set palette defined {}; set palette negative", magma);
    decade_tics("cb", scale);
    map_panel(index, fmt::format("{}: |space error|, rms {:.1e}", shortened(entry.name), entry.space_error),
              exponents);
  }

  /// A row for each operator on a logarithmic axis, with a labelled dot at `dot`, and a ring at `ring` if
  /// given.
  void dot_chart(int index, const std::string& title, std::string_view colour, double Entry::* dot,
                 double Entry::* ring = nullptr) {
    constexpr int names_width = 70;
    constexpr double off_scale = 1e-300;  // Not NaN, since gnuplot refuses a plot with no defined point.
    Box box = panel_box(index);
    box.left += names_width;
    begin_panel(box, title);

    std::vector<double> values;
    std::vector<std::string> names;
    const auto column = [&](double value) {
      values.push_back(value);
      return value > 0 ? value : off_scale;
    };
    line("$rows << END");
    for (const Entry& entry : picture_.entries) {
      line("{} {:e} {:e}", names.size(), column(entry.*dot), column(ring != nullptr ? entry.*ring : 0));
      names.push_back(fmt::format("{} {}", gnuplot_text(shortened(entry.name)), names.size()));
    }
    line("END");

    const Decades scale = decades_around(values);
    decade_tics("x", scale);
    line("set xrange [{}:{}]", scale.low - 0.3, scale.high + 0.3);
    line("set yrange [{}:-0.7]; set ytics ({}) scale 0 noenhanced", names.size() - 0.5,
         fmt::join(names, ", "));
    line("set border 1; set grid xtics ytics lt 1 lc '#e4e4e4' back");
    if (ring != nullptr)
      line("set key at graph 0.5, -0.1 center top horizontal Left reverse samplen 1 font ',11'");
    line(
        "plot $rows using (log10($2)):1 with points pt 7 ps 1.8 lc '{}' title 'space error', "
        "$rows using (log10($3)):1 with points pt 6 ps 2.7 lw 1.5 lc '#444444' title 'with time error', "
        "$rows using (log10($2)):1:(sprintf('%.1e', $2)) with labels offset 0, 1.05 font ',10' notitle",
        colour);
    end_panel();
  }

  const ComparisonPicture& picture_;
};

}  // namespace

void draw(const ComparisonPicture& picture, const std::filesystem::path& path) {
  ComparisonPage(picture).draw(path);
}

}  // namespace equipde
