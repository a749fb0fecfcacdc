#include "data/pictures/canvas.hpp"

#include <cairo/cairo.h>

#include <algorithm>
#include <bit>
#include <numbers>

#include "data/formats/on_demand.hpp"

#define CAIRO(name) EQUIPDE_ON_DEMAND(EQUIPDE_CAIRO_LIBRARY, cairo_##name)

namespace equipde {
namespace {

cairo_t* create(int width, int height) {
  cairo_surface_t* surface = CAIRO(image_surface_create)(CAIRO_FORMAT_RGB24, width, height);
  cairo_t* cairo = CAIRO(create)(surface);
  CAIRO(surface_destroy)(surface);
  return cairo;
}

/// Cairo keeps its first error, and draws nothing after it.
void require_sound(cairo_t* cairo) {
  if (const cairo_status_t status = CAIRO(status)(cairo); status != CAIRO_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cannot draw the picture: ") + CAIRO(status_to_string)(status));
}

/// Rows of 0x00RRGGBB, with no gaps between them.
std::uint32_t* memory_of(cairo_t* cairo) {
  require_sound(cairo);
  cairo_surface_t* surface = CAIRO(get_target)(cairo);
  CAIRO(surface_flush)(surface);
  return reinterpret_cast<std::uint32_t*>(CAIRO(image_surface_get_data)(surface));
}

void set_colour(cairo_t* cairo, Colour colour, double opacity = 1) {
  CAIRO(set_source_rgba)(cairo, colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0, opacity);
}

/// The length of the UTF-8 character that `text` starts with; 0 unless Cairo accepts it.
std::size_t character_length(std::string_view text) {
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(first);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = first & 0x7F >> length;
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  const bool is_reserved =
      (code >= 0xD800 && code < 0xE000) || (code >= 0xFDD0 && code < 0xFDF0) || (code & 0xFFFE) == 0xFFFE;
  return code >= least[length] && code < 0x110000 && !is_reserved ? length : 0;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    result += length > 0 ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' '; }, ' ');
  return result;
}

/// Cairo's coordinates have 24 bits before the point.
double bounded(double coordinate) { return std::fmin(std::fmax(coordinate, -1e6), 1e6); }

}  // namespace

double Font::width_of(std::string_view text) const { return Canvas(1, 1).select(*this, printable(text)); }

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), cairo_(create(width, height), CAIRO(destroy)) {
  cairo_t* cairo = cairo_.get();
  require_sound(cairo);
  set_colour(cairo, white);
  CAIRO(paint)(cairo);
  CAIRO(set_line_cap)(cairo, CAIRO_LINE_CAP_ROUND);
  CAIRO(set_line_join)(cairo, CAIRO_LINE_JOIN_ROUND);
  CAIRO(set_fill_rule)(cairo, CAIRO_FILL_RULE_EVEN_ODD);
  CAIRO(select_font_face)(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_font_options_t* options = CAIRO(font_options_create)();
  CAIRO(font_options_set_antialias)(options, CAIRO_ANTIALIAS_GRAY);
  CAIRO(set_font_options)(cairo, options);
  CAIRO(font_options_destroy)(options);
}

void Canvas::paint(const Box& box, const Bitmap<Colour>& picture) {
  const Canvas blocks(box.width, box.height);
  std::uint32_t* pixel = memory_of(blocks.cairo_.get());
  for (int y = 0; y < box.height; ++y) {
    const int row = (2 * y + 1) * picture.height / (2 * box.height);
    for (int x = 0; x < box.width; ++x) {
      const auto [red, green, blue] = picture.at((2 * x + 1) * picture.width / (2 * box.width), row);
      *pixel++ = red << 16 | green << 8 | blue;
    }
  }
  cairo_surface_t* surface = CAIRO(get_target)(blocks.cairo_.get());
  CAIRO(surface_mark_dirty)(surface);
  CAIRO(set_source_surface)(cairo_.get(), surface, box.left, box.top);
  CAIRO(paint)(cairo_.get());
}

void Canvas::move_to(const Point& point) {
  CAIRO(move_to)(cairo_.get(), bounded(point[0]), bounded(point[1]));
}

void Canvas::line_to(const Point& point) {
  CAIRO(line_to)(cairo_.get(), bounded(point[0]), bounded(point[1]));
}

void Canvas::stroke(const Pen& pen) {
  set_colour(cairo_.get(), pen.colour, pen.opacity);
  CAIRO(set_line_width)(cairo_.get(), pen.width);
  CAIRO(set_dash)(cairo_.get(), &pen.dash, pen.dash > 0 ? 1 : 0, 0);
  CAIRO(stroke)(cairo_.get());
}

void Canvas::line(std::span<const Point> points, const Pen& pen) {
  for (const Point& point : points) {
    if (std::isfinite(point[1])) {
      line_to(point);  // The first one starts the line.
    } else {
      CAIRO(new_sub_path)(cairo_.get());
    }
  }
  stroke(pen);
}

void Canvas::segments(std::span<const Segment> segments, const Pen& pen) {
  for (const auto& [from, to] : segments) {
    move_to(from);
    line_to(to);
  }
  stroke(pen);
}

void Canvas::ring(const Point& centre, double radius, const Pen& pen) {
  CAIRO(arc)(cairo_.get(), bounded(centre[0]), bounded(centre[1]), radius, 0, 2 * std::numbers::pi);
  stroke(pen);
}

double Canvas::select(const Font& font, const std::string& text) {
  CAIRO(set_font_size)(cairo_.get(), font.size);
  cairo_text_extents_t extents{};
  CAIRO(text_extents)(cairo_.get(), text.c_str(), &extents);
  return extents.x_advance;
}

void Canvas::text(std::string_view text, const Point& at, const Font& font) {
  constexpr double half_height = 0.36;  // Of a digit, in ems.
  cairo_t* cairo = cairo_.get();
  const std::string shown = printable(text);
  CAIRO(save)(cairo);
  CAIRO(translate)(cairo, std::round(bounded(at[0])), std::round(bounded(at[1])));
  if (font.is_upward) CAIRO(rotate)(cairo, -std::numbers::pi / 2);
  move_to({std::round(-font.anchor * select(font, shown)), std::round(half_height * font.size)});
  set_colour(cairo, font.colour);
  CAIRO(show_text)(cairo, shown.c_str());
  CAIRO(new_path)(cairo);
  CAIRO(restore)(cairo);
}

void Canvas::within(const Box& box, std::span<const Segment> outline, const std::function<void()>& draw) {
  cairo_t* cairo = cairo_.get();
  CAIRO(save)(cairo);
  CAIRO(rectangle)(cairo, box.left, box.top, box.width, box.height);
  CAIRO(clip)(cairo);
  // A point is inside if an odd number of segments lie to its right, in whatever order they come.
  for (const auto& [from, to] : outline) {
    move_to({box.left - 1.0, from[1]});
    for (const Point& corner : {from, to, Point{box.left - 1.0, to[1]}}) line_to(corner);
  }
  if (!outline.empty()) CAIRO(clip)(cairo);
  draw();
  CAIRO(restore)(cairo);
}

Bitmap<Colour> Canvas::pixels() const {
  Bitmap<Colour> bitmap(width_, height_);
  const std::uint32_t* pixel = memory_of(cairo_.get());
  for (Colour& colour : bitmap.pixels) {
    for (int channel = 0; channel < 3; ++channel) colour[channel] = *pixel >> (16 - 8 * channel) & 0xFF;
    ++pixel;
  }
  return bitmap;
}

}  // namespace equipde
