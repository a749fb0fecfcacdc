#include "data/pictures/comparison_picture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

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

constexpr int most_map_decades = 7;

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
    const auto [least, most] = range_of(entry.space_error_map->values);
    sizes.insert(sizes.end(), {entry.space_error / 3, std::max(-least, most)});
  }
  const Decades all = decades_around(sizes);
  return {std::max(all.low, all.high - most_map_decades), all.high};
}

class ComparisonPage {
 public:
  explicit ComparisonPage(const ComparisonPicture& picture)
      : picture_(picture),
        canvas_(columns * column_pitch + 20,
                top_margin +
                    row_pitch * (1 + (static_cast<int>(picture.entries.size()) + columns - 1) / columns) -
                    50) {
    canvas_.text(picture.title, {left_margin, 36}, {.size = 25, .colour = black});
    canvas_.text(picture.subtitle, {left_margin, 76}, {.size = 17});
    map_panel(0, picture.solution_title, reduced(*picture.solution, map_box(0)),
              {ColourMap("viridis"),
               AxisTicks::vertical(widened(range_of(picture.solution->values)), bar_height())});
    dot_chart(1, "Error (rms)", {183, 55, 121}, &Entry::space_error, &Entry::error);
    dot_chart(2, "Direction dependence of the Laplacian", {44, 114, 142}, &Entry::direction_dependence);
    const Decades scale = map_decades(picture.entries);
    for (int i = 0; i < std::ssize(picture.entries); ++i) error_panel(columns + i, picture.entries[i], scale);
  }

  [[nodiscard]] Bitmap<Colour> pixels() const { return canvas_.pixels(); }

 private:
  static Box panel_box(int index) {
    return {left_margin + column_pitch * (index % columns), top_margin + row_pitch * (index / columns),
            panel_size, panel_size};
  }

  [[nodiscard]] Box map_box(int index) const { return fitted(panel_box(index), picture_.extent); }
  [[nodiscard]] int bar_height() const { return std::max(map_box(0).height, panel_size / 2); }

  void map_panel(int index, const std::string& title, const Field& field, const ColourScale& colours) {
    const Panel panel = Panel::over(map_box(index), picture_.extent, title, "x", "y");
    colours.paint(canvas_, panel.box, field);
    panel.draw_frame(canvas_);
    colours.draw_bar(canvas_, panel.box, bar_height());
  }

  void error_panel(int index, const Entry& entry, Decades scale) {
    if (entry.space_error_map == nullptr)
      return draw_failure(canvas_, panel_box(index), shortened(entry.name));
    Field exponents = reduced(*entry.space_error_map, map_box(index));
    for (double& value : exponents.values) value = std::log10(std::abs(value));
    map_panel(index, fmt::format("{}: |space error|, rms {:.1e}", shortened(entry.name), entry.space_error),
              exponents, {ColourMap("magma").reversed(), AxisTicks::decades(scale.low, scale.high, 8)});
  }

  /// A row for each operator on a logarithmic axis, with a labelled dot at `dot`, and a ring at `ring` if
  /// given.
  void dot_chart(int index, const std::string& title, Colour colour, double Entry::* dot,
                 double Entry::* ring = nullptr) {
    constexpr int names_width = 70;
    constexpr Pen ring_pen{{68, 68, 68}, 1.5};
    const std::vector<Entry>& entries = picture_.entries;
    Panel panel{.box = panel_box(index), .y = {{entries.size() - 0.5, -0.7}}, .title = title};
    panel.box.left += names_width;
    std::vector<double> values;
    for (const Entry& entry : entries) {
      panel.y.ticks.push_back({1.0 * panel.y.ticks.size(), shortened(entry.name)});
      values.insert(values.end(), {entry.*dot, ring != nullptr ? entry.*ring : 0});
    }
    const Decades scale = decades_around(values);
    panel.x = AxisTicks::decades(scale.low, scale.high, 7);
    panel.x.range = {scale.low - 0.3, scale.high + 0.3};
    panel.draw_grid(canvas_);
    panel.draw_frame(canvas_);

    for (std::size_t row = 0; row < entries.size(); ++row) {
      const auto at = [&](double value) { return panel.pixel({std::log10(value), 1.0 * row}); };
      if (ring != nullptr && entries[row].*ring > 0) canvas_.ring(at(entries[row].*ring), 10, ring_pen);
      const double value = entries[row].*dot;
      if (!(value > 0)) continue;
      canvas_.dot(at(value), 7, colour);
      canvas_.text(fmt::format("{:.1e}", value), {at(value)[0], at(value)[1] - 21},
                   {.size = 13, .anchor = Font::centre});
    }
    if (ring == nullptr) return;
    const double middle = panel.box.centre()[0];
    const double key = panel.box.bottom() + 48;
    canvas_.dot({middle - 135, key}, 7, colour);
    canvas_.text("space error", {middle - 120, key});
    canvas_.ring({middle + 15, key}, 10, ring_pen);
    canvas_.text("with time error", {middle + 33, key});
  }

  const ComparisonPicture& picture_;
  Canvas canvas_;
};

}  // namespace

void draw(const ComparisonPicture& picture, const std::filesystem::path& path) {
  write_bitmap(path, ComparisonPage(picture).pixels());
}

}  // namespace equipde
