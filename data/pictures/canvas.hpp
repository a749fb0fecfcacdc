// A page to draw on, in pixels from its top left corner. Cairo draws it, and is loaded only then.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "data/base/level_lines.hpp"
#include "data/pictures/bitmap.hpp"

struct _cairo;  // NOLINT(bugprone-reserved-identifier)

namespace equipde {

inline constexpr Colour white{255, 255, 255};
inline constexpr Colour black{0, 0, 0};

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
  [[nodiscard]] Point centre() const { return {left + width / 2.0, top + height / 2.0}; }
};

struct Pen {
  Colour colour = black;
  double width = 1;
  double opacity = 1;
  double dash = 0;  ///< The length of the dashes, if it has them.
};

struct Font {
  static constexpr double left = 0;
  static constexpr double centre = 0.5;
  static constexpr double right = 1;

  double size = 14;
  double anchor = left;  ///< The share of the text's width that lies before its position.
  Colour colour{40, 40, 40};
  bool is_upward = false;

  [[nodiscard]] double width_of(std::string_view text) const;
};

/// Throws std::runtime_error.
class Canvas {
 public:
  /// It starts white.
  Canvas(int width, int height);

  /// Each of the picture's pixels becomes a block of one colour. It may not be larger than the box.
  void paint(const Box& box, const Bitmap<Colour>& picture);

  /// A point whose y is not finite leaves a gap.
  void line(std::span<const Point> points, const Pen& pen);
  void segments(std::span<const Segment> segments, const Pen& pen);
  void segment(const Point& from, const Point& to, const Pen& pen) { line(std::array{from, to}, pen); }
  void ring(const Point& centre, double radius, const Pen& pen);
  void dot(const Point& centre, double radius, Colour colour) { ring(centre, radius / 2, {colour, radius}); }

  /// `at` is half way up the letters. Bytes that are no UTF-8 are shown as question marks.
  void text(std::string_view text, const Point& at, const Font& font = {});

  /// Lets `draw` change only the box, and there only the inside of a closed `outline`, if there is one.
  void within(const Box& box, std::span<const Segment> outline, const std::function<void()>& draw);

  [[nodiscard]] Bitmap<Colour> pixels() const;

 private:
  friend struct Font;

  void move_to(const Point& point);
  void line_to(const Point& point);
  void stroke(const Pen& pen);
  [[nodiscard]] double select(const Font& font, const std::string& text);

  int width_;
  int height_;
  std::unique_ptr<_cairo, void (*)(_cairo*)> cairo_;
};

}  // namespace equipde
