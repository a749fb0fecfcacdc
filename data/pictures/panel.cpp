#include "data/pictures/panel.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace equipde {
namespace {

constexpr Pen border_pen{{102, 102, 102}};
constexpr double tick_length = 5;
constexpr double label_gap = 9;

/// A line of one pixel is sharp along the pixels' centres.
double sharp(double coordinate) { return std::floor(coordinate) + 0.5; }

/// It runs just outside the box.
void draw_border(Canvas& canvas, const Box& box) {
  const Point first{box.left - 0.5, box.top - 0.5};
  const Point last{box.right() + 0.5, box.bottom() + 0.5};
  canvas.line(std::array{first, Point{last[0], first[1]}, last, Point{first[0], last[1]}, first}, border_pen);
}

}  // namespace

Panel Panel::over(const Box& box, const Rectangle& extent, std::string title, std::string x_label,
                  std::string y_label) {
  return {box,
          AxisTicks::horizontal(extent.x, box.width),
          AxisTicks::vertical(extent.y, box.height),
          std::move(title),
          std::move(x_label),
          std::move(y_label)};
}

std::vector<Segment> Panel::pixels(std::span<const Segment> segments) const {
  std::vector<Segment> result;
  for (const auto& [from, to] : segments) result.push_back({pixel(from), pixel(to)});
  return result;
}

void Panel::draw_grid(Canvas& canvas) const {
  constexpr Pen pen{{228, 228, 228}};
  for (const auto& tick : x.ticks) {
    const double at = sharp(pixel({tick.value, 0})[0]);
    canvas.segment({at, 1.0 * box.top}, {at, box.bottom()}, pen);
  }
  for (const auto& tick : y.ticks) {
    const double at = sharp(pixel({0, tick.value})[1]);
    canvas.segment({1.0 * box.left, at}, {box.right(), at}, pen);
  }
}

void Panel::draw_frame(Canvas& canvas) const {
  draw_border(canvas, box);
  for (const auto& [value, label] : x.ticks) {
    const double at = sharp(pixel({value, 0})[0]);
    canvas.segment({at, box.bottom() + 0.5}, {at, box.bottom() + tick_length}, border_pen);
    canvas.text(label, {at, box.bottom() + 2 * label_gap}, {.anchor = Font::centre});
  }
  for (const auto& [value, label] : y.ticks) {
    const double at = sharp(pixel({0, value})[1]);
    canvas.segment({box.left - tick_length, at}, {box.left - 0.5, at}, border_pen);
    canvas.text(label, {box.left - label_gap, at}, {.anchor = Font::right});
  }
  canvas.text(title, {1.0 * box.left, box.top - 20.0}, {.size = 17, .colour = black});
  canvas.text(x_label, {box.centre()[0], box.bottom() + 40}, {.size = 15, .anchor = Font::centre});
  canvas.text(y_label, {box.left - y.label_width() - 25.0, box.centre()[1]},
              {.size = 15, .anchor = Font::centre, .is_upward = y_label.size() > 1});
}

Colour ColourScale::at(double value) const {
  const double share = values.share(value);
  return std::isnan(share) ? white : map.at(share);
}

void ColourScale::paint(Canvas& canvas, const Box& box, const Field& field) const {
  Bitmap<Colour> picture(field.nx, field.ny);
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) picture.at(x, field.ny - 1 - y) = at(field.at(x, y));
  }
  canvas.paint(box, picture);
}

void ColourScale::draw_bar(Canvas& canvas, const Box& beside, int height) const {
  const Box bar{beside.left + beside.width + bar_gap, beside.top, bar_width, height};
  Field ramp(1, height);
  for (int y = 0; y < height; ++y)
    ramp.at(0, y) = std::lerp(values.range[0], values.range[1], y / (height - 1.0));
  paint(canvas, bar, ramp);
  draw_border(canvas, bar);
  double last_label = INFINITY;
  for (const auto& [value, label] : values.ticks) {
    const double at = sharp(bar.bottom() - height * values.share(value));
    canvas.segment({bar.right() + 0.5, at}, {bar.right() + tick_length, at}, border_pen);
    if (std::abs(at - last_label) < Font().size) continue;
    canvas.text(label, {bar.right() + label_gap, at});
    last_label = at;
  }
}

void draw_failure(Canvas& canvas, const Box& box, std::string_view title) {
  Panel{.box = box, .title = std::string(title)}.draw_frame(canvas);
  const auto [x, y] = box.centre();
  canvas.text("No result:", {x, y - 10}, {.anchor = Font::centre});
  canvas.text("the table says why.", {x, y + 10}, {.anchor = Font::centre});
}

Box fitted(Box box, const Rectangle& extent) {
  constexpr double most = 8;
  const double aspect =
      std::fmin(std::fmax((extent.x[1] - extent.x[0]) / (extent.y[1] - extent.y[0]), 1 / most), most);
  box.width = static_cast<int>(std::lround(box.width * std::min(aspect, 1.0)));
  box.height = static_cast<int>(std::lround(box.height / std::max(aspect, 1.0)));
  return box;
}

Field reduced(const Field& field, const Box& box) {
  Field small(std::min(field.nx, box.width), std::min(field.ny, box.height));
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
  constexpr std::size_t longest = 16;
  if (name.size() <= longest) return name;
  std::size_t start = name.size() - longest + 1;
  while (start < name.size() && (name[start] & 0xC0) == 0x80) ++start;  // Not inside a UTF-8 character.
  return "…" + name.substr(start);
}

}  // namespace equipde
