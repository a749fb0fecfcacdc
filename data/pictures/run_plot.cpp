#include "data/pictures/run_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>

#include "data/files/output_file.hpp"
#include "data/pictures/gif_file.hpp"
#include "data/pictures/run_page.hpp"
#include "data/runs/run_reduction.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_default_maps = 6;
constexpr std::size_t most_default_charts = 8;
constexpr std::size_t most_panels = 24;
constexpr std::size_t titles_per_batch = 100;

/// The palette has this many colours of the map, and then greys for text.
constexpr int levels = 232;
constexpr int greys = GifFile::palette_size - levels;
constexpr std::uint8_t white = GifFile::palette_size - 1;
using Palette = std::array<Colour, GifFile::palette_size>;

Palette palette_of(const ColourMap& map) {
  Palette palette{};
  for (int i = 0; i < levels; ++i) palette[i] = map.at(i / (levels - 1.0));
  for (int i = 0; i < greys; ++i) palette[levels + i].fill(255 * i / (greys - 1));
  return palette;
}

std::uint8_t grey_index(Colour colour) { return levels + (colour[1] * (greys - 1) + 127) / 255; }

/// Fills `box` with `values`, y up. `pixel` turns an index of the palette into a pixel.
template <class Pixel>
void paint(Bitmap<Pixel>& bitmap, const PixelBox& box, const Field& values, std::array<double, 2> range,
           const auto& pixel) {
  for (int y = 0; y < box.height; ++y) {
    const int row = (2 * (box.height - 1 - y) + 1) * values.ny / (2 * box.height);
    for (int x = 0; x < box.width; ++x) {
      const double share =
          (values.at((2 * x + 1) * values.nx / (2 * box.width), row) - range[0]) / (range[1] - range[0]);
      const int index = std::isnan(share)
                            ? white
                            : static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * (levels - 1)));
      bitmap.at(box.left + x, box.top + y) = pixel(index);
    }
  }
}

template <class Pixel>
void paint_bar(Bitmap<Pixel>& bitmap, const PixelBox& box, const auto& pixel) {
  Field ramp(1, box.height);
  for (int y = 0; y < ramp.ny; ++y) ramp.at(0, y) = y;
  paint(bitmap, box, ramp, {0, ramp.ny - 1.0}, pixel);
}

void require_between(double value, double least, double most, std::string_view option) {
  if (!(value >= least && value <= most))
    throw InputError(option, fmt::format("{} is not between {} and {}", value, least, most));
}

void check_options(const PlotOptions& options, bool is_movie) {
  require_between(options.size, 100, 4096, "--size");
  require_between(options.fps, 0.1, 50, "--fps");
  require_between(options.max_frames, 2, 100'000, "--max-frames");
  if (const auto& range = options.range;
      range && !((*range)[0] < (*range)[1] && std::isfinite((*range)[1] - (*range)[0]))) {
    throw InputError("--range", "give two finite numbers, the lower first");
  }
  if (is_movie && (options.time || options.frame || !options.charts.empty())) {
    throw InputError(
        "--time, --frame and --series are for a .png picture; a movie shows the fields of all frames");
  }
  if (options.fields.size() + options.charts.size() > most_panels) {
    throw InputError(fmt::format("a page holds at most {} fields and charts", most_panels));
  }
}

int index_of(const std::string& name, std::span<const std::string> names, std::string_view kind,
             const RunReader& run) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError(run.path().string(), unknown_name(kind, name, names));
  return static_cast<int>(found - names.begin());
}

std::vector<std::size_t> frames_to_draw(const RunReader& run, const PlotOptions& options, bool is_movie) {
  const std::vector<double>& times = run.times();
  if (times.empty()) throw InputError(run.path().string(), "the run has no frames yet");
  const std::size_t last = times.size() - 1;
  if (is_movie) {
    std::vector<std::size_t> frames(std::min<std::size_t>(times.size(), options.max_frames));
    for (std::size_t i = 1; i < frames.size(); ++i)
      frames[i] = std::llround(1.0 * i * last / (frames.size() - 1));
    return frames;
  }
  if (options.frame) {
    require_between(*options.frame, -std::ssize(times), last, "--frame");
    return {(*options.frame + times.size()) % times.size()};
  }
  if (!options.time) return {last};
  require_between(*options.time, times.front(), times.back(), "--time");
  const auto nearest =
      std::ranges::min_element(times, {}, [&](double time) { return std::abs(time - *options.time); });
  return {static_cast<std::size_t>(nearest - times.begin())};
}

class Plot {
 public:
  Plot(const RunReader& run, const PlotOptions& options, bool is_movie)
      : run_(run),
        options_(options),
        colours_(options.colour_map),
        frames_(frames_to_draw(run, options, is_movie)) {
    std::vector<std::string> fields = options.fields;
    std::vector<std::string> charts = options.charts;
    if (fields.empty() && charts.empty()) {
      fields = first_of(run.field_names(), most_default_maps);
      if (!is_movie) charts = first_of(series_names(), most_default_charts);
    }
    for (const std::string& name : fields) fields_.push_back(index_of(name, run.field_names(), "field", run));
    for (const std::string& names : charts) add_chart(names);
    for (const int field : fields_)
      maps_.push_back({is_movie ? "" : title(field, frames_.front()), range_of(field)});
  }

  void draw_picture(const fs::path& path) {
    const Palette palette = palette_of(colours_);
    const auto colour = [&](int index) { return palette[index]; };
    Bitmap<Colour> picture = draw_page(maps_, extent(), charts_, options_.size, path);
    for (const MapPanel& panel : maps_) paint_bar(picture, panel.bar, colour);
    paint_maps(picture, frames_.front(), colour);
    write_bitmap(path, picture);
  }

  void draw_movie(const fs::path& path, const fs::path& scratch, const Progress& progress) {
    const Bitmap<Colour> page = draw_page(maps_, extent(), {}, options_.size, scratch);
    Bitmap<std::uint8_t> picture{page.width, page.height, std::vector<std::uint8_t>(page.pixels.size())};
    std::ranges::transform(page.pixels, picture.pixels.begin(), grey_index);
    for (const MapPanel& panel : maps_) paint_bar(picture, panel.bar, std::identity());

    GifFile movie(path, picture.width, picture.height, palette_of(colours_));
    std::vector<Bitmap<Colour>> titles(maps_.size());
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      progress.report(1.0 * i / frames_.size(), "");
      for (std::size_t map = 0; map < maps_.size(); ++map) {
        const PixelBox& box = maps_[map].heading;
        if (i % titles_per_batch == 0) titles[map] = draw_titles(titles_from(i, fields_[map]), box, scratch);
        for (int y = 0; y < box.height; ++y) {
          const Colour* row = &titles[map].at(0, i % titles_per_batch * box.height + y);
          std::transform(row, row + box.width, &picture.at(box.left, box.top + y), grey_index);
        }
      }
      paint_maps(picture, frames_[i], std::identity());
      movie.add_frame(picture, static_cast<int>(std::lround(100 / options_.fps)));
    }
    movie.close();
  }

  [[nodiscard]] PlotSummary summary() const {
    PlotSummary summary{.left_out = left_out_};
    for (std::size_t i = 0; i < maps_.size(); ++i) {
      const PixelBox& box = maps_[i].map;
      summary.maps.push_back(
          {run_.field_names()[fields_[i]], maps_[i].range, {box.left, box.top, box.width, box.height}});
    }
    for (const Chart& chart : charts_) {
      for (const Curve& curve : chart) summary.series.push_back(curve.name);
    }
    for (const std::size_t frame : frames_) summary.times.push_back(run_.times()[frame]);
    return summary;
  }

 private:
  [[nodiscard]] std::span<const std::string> series_names() const {
    return std::span(run_.series_names()).subspan(1);
  }

  std::vector<std::string> first_of(std::span<const std::string> names, std::size_t most) {
    const auto taken = names.first(std::min(names.size(), most));
    left_out_ += names.size() - taken.size();
    return {taken.begin(), taken.end()};
  }

  void add_chart(const std::string& names) {
    Chart& chart = charts_.emplace_back();
    std::istringstream list(names + ',');
    for (std::string name; std::getline(list, name, ',');)
      chart.push_back(
          {name, reduced_series(run_, 1 + index_of(name, series_names(), "series", run_), options_.size)});
  }

  [[nodiscard]] std::array<double, 2> range_of(int field) const {
    if (options_.range) return *options_.range;
    const auto [least, most] = value_range(run_, field, frames_);
    const double size = std::max(-least, most);
    return widened(colours_.is_diverging() ? std::array{-size, size} : std::array{least, most});
  }

  [[nodiscard]] Rectangle extent() const {
    const double half = run_.spacing() / 2;
    return {{run_.x().front() - half, run_.x().back() + half},
            {run_.y().front() - half, run_.y().back() + half}};
  }

  [[nodiscard]] std::string title(int field, std::size_t frame) const {
    return fmt::format("{} at t = {:.6g}", run_.field_names()[field], run_.times()[frame]);
  }

  [[nodiscard]] std::vector<std::string> titles_from(std::size_t first, int field) const {
    std::vector<std::string> titles;
    for (std::size_t i = first; i < std::min(first + titles_per_batch, frames_.size()); ++i)
      titles.push_back(title(field, frames_[i]));
    return titles;
  }

  template <class Pixel>
  void paint_maps(Bitmap<Pixel>& picture, std::size_t frame, const auto& pixel) const {
    for (std::size_t i = 0; i < maps_.size(); ++i) {
      const PixelBox& box = maps_[i].map;
      paint(picture, box, reduced_frame(run_, fields_[i], frame, box.width, box.height), maps_[i].range,
            pixel);
    }
  }

  const RunReader& run_;
  const PlotOptions& options_;
  ColourMap colours_;
  std::vector<std::size_t> frames_;
  std::vector<int> fields_;
  std::vector<MapPanel> maps_;  ///< One for each of `fields_`.
  std::vector<Chart> charts_;
  std::size_t left_out_ = 0;
};

}  // namespace

PlotSummary plot_run(const fs::path& run, const fs::path& output, bool overwrite, const PlotOptions& options,
                     const Progress& progress) {
  std::string extension = output.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool is_movie = extension == ".gif";
  if (!is_movie && extension != ".png")
    throw InputError(output.string(), "name a .png picture or a .gif movie");
  check_options(options, is_movie);
  const RunReader reader(run);
  OutputFile file(output, overwrite, {run});
  Plot plot(reader, options, is_movie);
  if (is_movie) {
    const OutputFile scratch(fs::path(file.staging_path()) += ".png", true);  // It is never published.
    plot.draw_movie(file.staging_path(), scratch.staging_path(), progress);
  } else {
    plot.draw_picture(file.staging_path());
  }
  file.publish();
  return plot.summary();
}

}  // namespace equipde
