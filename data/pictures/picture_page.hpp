// A gnuplot script for a page of panels, laid out in pixels from its top left corner.
#pragma once

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <iterator>
#include <string>
#include <string_view>

#include "data/base/field.hpp"

namespace equipde {

/// The walls' positions.
struct Rectangle {
  std::array<double, 2> x{};
  std::array<double, 2> y{};
};

class PicturePage {
 public:
  struct Box {
    double left;
    double top;
    double width;
    double height;
  };

  PicturePage(int width, int height);

  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    text_ += '\n';
  }

  /// Drawn with the next plot.
  void label(std::string_view text, double x, double y, int font_size);

  /// Settings last until the panel's plot, which `end_panel` follows.
  void begin_panel(const Box& box, std::string_view title);
  void end_panel() { line("reset"); }

  /// Fills a whole panel, for a run that failed.
  void empty_panel(const Box& box, std::string_view title);

  /// Sets the colours of the next map to span `field`.
  void colour_by_value(const Field& field);

  /// Plots `field`, blank where it is NaN.
  void plot_map(const Field& field, const Rectangle& extent);

  /// Writes a PNG. Throws std::runtime_error.
  void draw(const std::filesystem::path& path) const;

  [[nodiscard]] double screen_x(double pixels) const { return pixels / width_; }
  [[nodiscard]] double screen_y(double pixels) const { return pixels / height_; }

 private:
  int width_;
  int height_;
  std::string text_;
};

/// The part of a square `box` that has the shape of `extent`. A very thin one is stretched.
[[nodiscard]] PicturePage::Box fitted(PicturePage::Box box, const Rectangle& extent);

/// The least and the greatest value that is not NaN.
[[nodiscard]] std::array<double, 2> range_of(const Field& field);

/// A range that an axis can show, also if `range` is empty or a single value.
[[nodiscard]] std::array<double, 2> widened(std::array<double, 2> range);

/// At most `pixels` values along each axis: of each block of cells, the one of largest size.
[[nodiscard]] Field reduced(const Field& field, int pixels);

/// Keeps the end of a long name, which for a path is what tells it apart.
[[nodiscard]] std::string shortened(const std::string& name);

}  // namespace equipde
