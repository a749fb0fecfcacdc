#include "data/comparison_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

#include "data/gnuplot.hpp"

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

constexpr double most_aspect_ratio = 8;  ///< A thinner domain is stretched.
constexpr int most_map_decades = 7;
constexpr std::size_t longest_name = 16;

// Nine even samples of the perceptually uniform maps by Smith, van der Walt and Firing (CC0).
constexpr std::string_view viridis =
    "(0 '#440154', 1 '#472d7b', 2 '#3b528b', 3 '#2c728e', 4 '#21918c', 5 '#28ae80', 6 '#5ec962', 7 "
    "'#addc30', "
    "8 '#fde725')";
constexpr std::string_view magma =
    "(0 '#000004', 1 '#1d1147', 2 '#51127c', 3 '#832681', 4 '#b73779', 5 '#e75263', 6 '#fc8961', 7 "
    "'#fec488', "
    "8 '#fcfdbf')";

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
    const auto [least, most] = std::ranges::minmax(entry.space_error_map->values);
    sizes.insert(sizes.end(), {entry.space_error / 3, std::max(-least, most)});
  }
  const Decades all = decades_around(sizes);
  return {std::max(all.low, all.high - most_map_decades), all.high};
}

/// At most one value per pixel: of each block of cells, the one of largest size.
Field reduced(const Field& field) {
  Field small(std::min(field.nx, panel_size), std::min(field.ny, panel_size));
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) {
      double& kept = small.at(std::int64_t{x} * small.nx / field.nx, std::int64_t{y} * small.ny / field.ny);
      if (std::abs(field.at(x, y)) > std::abs(kept)) kept = field.at(x, y);
    }
  }
  return small;
}

/// Keeps the end of a long name, which for a path is what tells it apart.
std::string shortened(const std::string& name) {
  if (name.size() <= longest_name) return name;
  std::size_t start = name.size() - longest_name + 1;
  while (start < name.size() && (name[start] & 0xC0) == 0x80) ++start;  // Not inside a UTF-8 character.
  return "…" + name.substr(start);
}

class Script {
 public:
  explicit Script(const ComparisonPicture& picture)
      : picture_(picture),
        width_(columns * column_pitch + 20),
        height_(top_margin + row_pitch * (1 + (std::ssize(picture.entries) + columns - 1) / columns) - 30) {
    line("set terminal pngcairo size {},{} font 'sans,12'", width_, height_);
    line("set encoding utf8; set multiplot");
    label(picture.title, left_margin, 36, ",20");
    label(picture.subtitle, left_margin, 76, ",13");
    solution_panel();
    dot_chart(1, "Error (rms)", "#b73779", &Entry::space_error, &Entry::error);
    dot_chart(2, "Direction dependence of the Laplacian", "#2c728e", &Entry::direction_dependence);
    const Decades scale = map_decades(picture.entries);
    for (int i = 0; i < std::ssize(picture.entries); ++i) error_panel(columns + i, picture.entries[i], scale);
    line("unset multiplot");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Box {
    double left;
    double top;
    double width = panel_size;
    double height = panel_size;
  };

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    text_ += '\n';
  }

  void label(const std::string& text, double x, double y, std::string_view font) {
    line("set label {} at screen {}, {} left font '{}' noenhanced", gnuplot_text(text), x / width_,
         1 - y / height_, font);
  }

  static Box panel_box(int index) {
    const int row = index / columns;
    return {left_margin + 1.0 * column_pitch * (index % columns), top_margin + 1.0 * row_pitch * row};
  }

  void begin_panel(const Box& box, const std::string& title) {
    line("set lmargin at screen {}; set rmargin at screen {}", box.left / width_,
         (box.left + box.width) / width_);
    line("set tmargin at screen {}; set bmargin at screen {}", 1 - box.top / height_,
         1 - (box.top + box.height) / height_);
    line("unset key; set border lc '#666666'; set tics out nomirror scale 0.6 textcolor '#333333'");
    label(title, box.left, box.top - 20, ",14");
  }

  void decade_tics(std::string_view axis, Decades scale) {
    line("set {}range [{}:{}]; set {}tics {}", axis, scale.low, scale.high, axis,
         (scale.high - scale.low) / 8 + 1);
    line("set format {} '10^{{%.0f}}'", axis);
  }

  /// The colour range and palette are already set.
  void map_panel(int index, const std::string& title, const Field& field) {
    const auto [x0, x1] = picture_.x_range;
    const auto [y0, y1] = picture_.y_range;
    const double aspect = std::clamp((x1 - x0) / (y1 - y0), 1 / most_aspect_ratio, most_aspect_ratio);
    Box box = panel_box(index);
    box.width *= std::min(aspect, 1.0);
    box.height /= std::max(aspect, 1.0);
    begin_panel(box, title);
    const double bar_height = std::max(box.height, panel_size / 2.0);
    line("set colorbox vertical user origin screen {}, {} size screen {}, {} noborder",
         (box.left + box.width + colour_bar_gap) / width_, 1 - (box.top + bar_height) / height_,
         1.0 * colour_bar_width / width_, bar_height / height_);
    line("set xrange [{:e}:{:e}]; set yrange [{:e}:{:e}]", x0, x1, y0, y1);
    line("set xlabel 'x' offset 0, 0.7; set ylabel 'y' norotate offset 1.5, 0");
    if (aspect < 0.6) line("set xtics ({:e}, {:e})", x0, x1);
    if (aspect > 3) line("set ytics ({:e}, {:e})", y0, y1);

    // An image needs two pixels along each axis.
    const int nx = std::max(field.nx, 2);
    const int ny = std::max(field.ny, 2);
    line("$map << END");
    std::vector<double> row(nx);
    for (int y = 0; y < ny; ++y) {
      for (int x = 0; x < nx; ++x) row[x] = field.at(x % field.nx, y % field.ny);
      line("{:.9g}", fmt::join(row, " "));
    }
    line("END");
    line("plot $map matrix using ({:e} + ($1 + 0.5) * {:e}):({:e} + ($2 + 0.5) * {:e}):3 with image", x0,
         (x1 - x0) / nx, y0, (y1 - y0) / ny);
    line("reset");
  }

  void solution_panel() {
    const auto [least, most] = std::ranges::minmax(picture_.solution->values);
    const double size = std::max(-least, most);
    const double padding = most - least > 1e-5 * size ? 0 : (size > 0 ? 1e-3 * size : 1);
    line("set palette defined {}; set cbrange [{:.9e}:{:.9e}]", viridis, least - padding, most + padding);
    map_panel(0, picture_.solution_title, reduced(*picture_.solution));
  }

  void error_panel(int index, const Entry& entry, Decades scale) {
    if (entry.space_error_map == nullptr) {
      begin_panel(panel_box(index), shortened(entry.name));
      line("unset tics; set label 'No result: the table says why.' at graph 0.5, 0.5 center");
      line("plot [0:1] [0:1] -1; reset");
      return;
    }
    Field exponents = reduced(*entry.space_error_map);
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
    line("reset");
  }

  const ComparisonPicture& picture_;
  int width_;
  int height_;
  std::string text_;
};

}  // namespace

void draw(const ComparisonPicture& picture, const std::filesystem::path& path) {
  run_gnuplot(Script(picture).text(), path);
}

}  // namespace equipde
