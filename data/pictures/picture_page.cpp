#include "data/pictures/picture_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "data/pictures/colour_map.hpp"
#include "data/pictures/gnuplot.hpp"

namespace equipde {
namespace {

constexpr double most_aspect_ratio = 8;
constexpr double least_spread = 1e-7;
constexpr std::size_t longest_name = 16;

}  // namespace

PicturePage::PicturePage(int width, int height) : width_(width), height_(height) {
  line("set terminal pngcairo size {},{} font 'sans,12'", width, height);
  line("set encoding utf8; set multiplot");
}

void PicturePage::label(std::string_view text, double x, double y, int font_size) {
  line("set label {} at screen {}, {} left font ',{}' noenhanced", gnuplot_text(text), screen_x(x),
       1 - screen_y(y), font_size);
}

void PicturePage::begin_panel(const Box& box, std::string_view title) {
  line("set lmargin at screen {}; set rmargin at screen {}", screen_x(box.left),
       screen_x(box.left + box.width));
  line("set tmargin at screen {}; set bmargin at screen {}", 1 - screen_y(box.top),
       1 - screen_y(box.top + box.height));
  line("unset key; set border lc '#666666'; set tics out nomirror scale 0.6 textcolor '#333333'");
  label(title, box.left, box.top - 20, 14);
}

void PicturePage::empty_panel(const Box& box, std::string_view title) {
  begin_panel(box, title);
  line(R"(unset tics; set label "No result:\nthe table says why." at graph 0.5, 0.5 center)");
  line("plot [0:1] [0:1] -1");
  end_panel();
}

void PicturePage::colour_by_value(const Field& field) {
  const auto [least, most] = widened(range_of(field));
  line("set palette defined {}; set cbrange [{:.9e}:{:.9e}]", ColourMap("viridis").gnuplot_palette(), least,
       most);
}

void PicturePage::plot_map(const Field& field, const Rectangle& extent) {
  const auto [x0, x1] = extent.x;
  const auto [y0, y1] = extent.y;
  line("set xrange [{:e}:{:e}]; set yrange [{:e}:{:e}]", x0, x1, y0, y1);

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
}

void PicturePage::draw(const std::filesystem::path& path) const {
  run_gnuplot(text_ + "unset multiplot\n", path);
}

PicturePage::Box fitted(PicturePage::Box box, const Rectangle& extent) {
  const double aspect = std::clamp((extent.x[1] - extent.x[0]) / (extent.y[1] - extent.y[0]),
                                   1 / most_aspect_ratio, most_aspect_ratio);
  box.width *= std::min(aspect, 1.0);
  box.height /= std::max(aspect, 1.0);
  return box;
}

std::array<double, 2> range_of(const Field& field) {
  std::array<double, 2> range{NAN, NAN};
  for (const double value : field.values) range = {std::fmin(range[0], value), std::fmax(range[1], value)};
  return range;
}

std::array<double, 2> widened(std::array<double, 2> range) {
  const auto [least, most] = range;
  if (!(least <= most)) return {0, 1};
  const double size = std::max(-least, most);
  if (most - least > least_spread * size) return range;
  const double padding = size > 0 ? 1e-3 * size : 1;
  return {least - padding, most + padding};
}

Field reduced(const Field& field, int pixels) {
  Field small(std::min(field.nx, pixels), std::min(field.ny, pixels));
  std::ranges::fill(small.values, NAN);
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) {
      double& kept = small.at(std::int64_t{x} * small.nx / field.nx, std::int64_t{y} * small.ny / field.ny);
      if (std::isnan(kept) || std::abs(field.at(x, y)) > std::abs(kept)) kept = field.at(x, y);
    }
  }
  return small;
}

std::string shortened(const std::string& name) {
  if (name.size() <= longest_name) return name;
  std::size_t start = name.size() - longest_name + 1;
  while (start < name.size() && (name[start] & 0xC0) == 0x80) ++start;  // Not inside a UTF-8 character.
  return "…" + name.substr(start);
}

}  // namespace equipde
