#include "data/pictures/run_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>

#include "data/files/output_file.hpp"
#include "data/pictures/field_map.hpp"
#include "data/pictures/movie_palette.hpp"
#include "data/pictures/run_page.hpp"
#include "data/pictures/run_views.hpp"
#include "data/runs/run_reduction.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_default_maps = 6;
constexpr std::size_t most_default_charts = 8;
constexpr std::size_t most_panels = 24;
constexpr std::size_t most_contours = 100;

// The longer side of a map, in pixels.
constexpr int usual_size = 512;
constexpr int size_alone = 768;

void require_between(double value, double least, double most, std::string_view option) {
  if (!(value >= least && value <= most))
    throw InputError(option, fmt::format("{} is not between {} and {}", value, least, most));
}

void check_options(const PlotOptions& options, bool is_movie) {
  require_between(options.size.value_or(usual_size), 100, 4096, "--size");
  require_between(options.fps, 0.1, 50, "--fps");
  require_between(options.max_frames, 2, 100'000, "--max-frames");
  if (const auto& range = options.range;
      range && !((*range)[0] < (*range)[1] && std::isfinite((*range)[1] - (*range)[0]))) {
    throw InputError("--range", "give two finite numbers, the lower first");
  }
  if (is_movie && (options.time || options.frame || !options.charts.empty() || !options.lines.empty())) {
    throw InputError(
        "--time, --frame, --series and --line are for a .png picture; a movie shows the fields of all "
        "frames");
  }
  if (options.contours && options.contours->size() > most_contours)
    throw InputError("--contours", fmt::format("give at most {} levels", most_contours));
}

Segment segment_in(const Rectangle& extent, const std::array<double, 4>& line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const auto [low, high] = i % 2 == 0 ? extent.x : extent.y;
    const double rounding = 1e-9 * (high - low);
    if (!(line[i] >= low - rounding && line[i] <= high + rounding))
      throw InputError("--line", fmt::format("{} = {} is not between {:.9g} and {:.9g}",
                                             i % 2 == 0 ? 'x' : 'y', line[i], low, high));
  }
  const Segment segment{{{line[0], line[1]}, {line[2], line[3]}}};
  if (segment[0] == segment[1]) throw InputError("--line", "give two different points, as X0,Y0,X1,Y1");
  return segment;
}

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> names;
  std::istringstream list(text + ',');
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

Field magnitude(const std::array<Field, 2>& vector) {
  Field sizes = vector[0];
  std::ranges::transform(vector[0].values, vector[1].values, sizes.values.begin(),
                         [](double x, double y) { return std::hypot(x, y); });
  return sizes;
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
      : views_(run),
        options_(options),
        colour_map_(options.colour_map),
        frames_(frames_to_draw(run, options, is_movie)) {
    std::vector<Subject> subjects(options.fields.size());
    std::vector<std::vector<std::string>> groups(options.charts.size());
    std::ranges::transform(options.fields, subjects.begin(),
                           [&](const std::string& name) { return views_.subject(name); });
    std::ranges::transform(options.charts, groups.begin(), split_at_commas);
    if (subjects.empty() && (groups.empty() || !options.lines.empty()))
      subjects = first_of(views_.subjects(), most_default_maps);
    if (options.fields.empty() && groups.empty() && options.lines.empty() && !is_movie)
      groups = first_of(views_.series_groups(), most_default_charts);
    if (subjects.size() * (1 + options.lines.size()) + groups.size() > most_panels)
      throw InputError(fmt::format("a page holds at most {} fields and charts", most_panels));

    const int size = options.size.value_or(subjects.size() == 1 && !is_movie ? size_alone : usual_size);
    axes_ = Panel::over(fitted({0, 0, size, size}, views_.extent()), views_.extent(), "",
                        views_.label("x", "x"), views_.label("y", "y"));
    for (const Subject& subject : subjects) add_map(subject);
    for (const auto& line : options.lines) add_profiles(line);
    for (const auto& names : groups) {
      charts_.push_back(views_.series_chart(names, size));
      summary_.series.insert(summary_.series.end(), names.begin(), names.end());
    }
    page_ = RunPage(axes_, scales_, charts_, size);
    for (std::size_t i = 0; i < maps_.size(); ++i) {
      const Box& box = page_.map_boxes[i];
      summary_.maps.push_back({maps_[i].subject.name,
                               scales_[i].values.range,
                               {box.left, box.top, box.width, box.height},
                               maps_[i].levels});
    }
    for (const std::size_t frame : frames_) summary_.times.push_back(run.times()[frame]);
  }

  void draw_picture(const fs::path& path) const { write_bitmap(path, drawn(frames_.front())); }

  void draw_movie(const fs::path& path, const Progress& progress) const {
    MoviePalette palette(colour_map_);
    GifFile movie(path, page_.width, page_.height, palette.colours());
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      progress.report(1.0 * i / frames_.size(), "");
      movie.add_frame(palette.indices_of(drawn(frames_[i])),
                      static_cast<int>(std::lround(100 / options_.fps)));
    }
    movie.close();
  }

  [[nodiscard]] const PlotSummary& summary() const { return summary_; }

 private:
  struct Map {
    Subject subject;
    std::vector<double> levels;
    std::optional<Subject> arrows;
    double longest_arrow = 0;
  };

  template <class Item>
  std::vector<Item> first_of(std::vector<Item> items, std::size_t most) {
    summary_.left_out += items.size() - std::min(items.size(), most);
    items.resize(std::min(items.size(), most));
    return items;
  }

  [[nodiscard]] Field field_of(int field, std::size_t frame) const {
    return reduced_frame(views_.run, field, frame, axes_.box.width, axes_.box.height);
  }

  [[nodiscard]] std::array<Field, 2> vector_of(const Subject& subject, std::size_t frame) const {
    return {field_of(subject.fields[0], frame), field_of(subject.fields[1], frame)};
  }

  [[nodiscard]] Field values_of(const Subject& subject, std::size_t frame) const {
    return subject.is_vector() ? magnitude(vector_of(subject, frame)) : field_of(subject.fields[0], frame);
  }

  [[nodiscard]] std::array<double, 2> extremes_of(const Subject& subject) const {
    if (!subject.is_vector()) return value_range(views_.run, subject.fields[0], frames_);
    double most = 0;
    for (const std::size_t frame : frames_)
      most = std::fmax(most, range_of(values_of(subject, frame).values)[1]);
    return {0, most};
  }

  [[nodiscard]] std::array<double, 2> colour_range(const Subject& subject) const {
    if (options_.range) return *options_.range;
    const auto [least, most] = extremes_of(subject);
    const double size = std::max(-least, most);
    return widened(colour_map_.is_diverging() ? std::array{-size, size} : std::array{least, most});
  }

  /// The ticks, but for those at the ends of the range, where a flat field would be traced in its rounding.
  [[nodiscard]] std::vector<double> default_levels(const Subject& subject, const AxisTicks& axis) const {
    constexpr double margin = 0.01;
    const Field last = values_of(subject, frames_.back());
    const auto [least, most] = range_of(last.values);
    if (subject.is_vector() || widened({least, most})[0] != least) return {};
    std::vector<double> levels;
    for (const auto& tick : axis.ticks) {
      if (axis.share(tick.value) > margin && axis.share(tick.value) < 1 - margin)
        levels.push_back(tick.value);
    }
    // So would the calm ahead of a wave.
    const auto is_plateau = [&](double level) {
      const auto is_near = [&](double value) {
        return std::abs(value - level) < 1e-4 * (axis.range[1] - axis.range[0]);
      };
      return std::ranges::count_if(last.values, is_near) > std::ssize(last.values) / 20 ||
             (frames_.size() > 1 && level == 0);
    };
    std::erase_if(levels, is_plateau);
    const bool crowds =
        would_crowd(last, levels, axes_.box) ||
        (frames_.size() > 1 && would_crowd(values_of(subject, frames_.front()), levels, axes_.box));
    return crowds ? std::vector<double>() : levels;
  }

  void add_map(const Subject& subject) {
    AxisTicks axis = AxisTicks::vertical(colour_range(subject), RunPage::bar_height(axes_.box));
    Map map{subject, options_.contours ? *options_.contours : default_levels(subject, axis)};
    std::erase_if(map.levels,
                  [&](double level) { return !(level >= axis.range[0] && level <= axis.range[1]); });
    if (options_.contours) {
      std::ranges::sort(map.levels);
      if (map.levels.size() > 1) axis.ticks.clear();
      for (const double level : map.levels)
        axis.ticks.insert(axis.ticks.begin(), {level, fmt::format("{:g}", level)});
    }
    if (subject.is_vector()) map.arrows = subject;
    if (options_.arrows) map.arrows = views_.subject(*options_.arrows);
    if (map.arrows) {
      if (!map.arrows->is_vector()) {
        throw InputError(
            "--arrows",
            fmt::format("{0} is no vector; name one whose components are {0}_x and {0}_y", map.arrows->name));
      }
      map.longest_arrow = extremes_of(*map.arrows)[1];
    }
    maps_.push_back(std::move(map));
    scales_.push_back({colour_map_, std::move(axis)});
  }

  void add_profiles(const std::array<double, 4>& line) {
    lines_.push_back(segment_in(views_.extent(), line));
    for (const Map& map : maps_) {
      charts_.push_back(views_.profile_chart(map.subject, frames_.front(), lines_.back()));
      for (const Chart::Curve& curve : charts_.back().curves)
        summary_.profiles.push_back({curve.name, line, curve.points});
    }
  }

  [[nodiscard]] Bitmap<Colour> drawn(std::size_t frame) const {
    Canvas canvas(page_.width, page_.height);
    for (std::size_t i = 0; i < maps_.size(); ++i) {
      const Map& map = maps_[i];
      Panel panel = axes_;
      panel.box = page_.map_boxes[i];
      panel.title = views_.title(map.subject, frame);
      FieldMap field{
          .values = values_of(map.subject, frame), .levels = map.levels, .longest_arrow = map.longest_arrow};
      if (map.arrows) field.arrows = vector_of(*map.arrows, frame);
      field.draw(canvas, panel, scales_[i], views_.notes.outlines);
      canvas.segments(panel.pixels(lines_), {black, 2});
      canvas.segments(panel.pixels(lines_), {white, 2, 1, 7});
      panel.draw_frame(canvas);
      scales_[i].draw_bar(canvas, panel.box, RunPage::bar_height(panel.box));
    }
    for (std::size_t i = 0; i < charts_.size(); ++i) charts_[i].draw(canvas, page_.chart_boxes[i]);
    return canvas.pixels();
  }

  RunViews views_;
  const PlotOptions& options_;
  ColourMap colour_map_;
  std::vector<std::size_t> frames_;
  Panel axes_;  ///< Of every map, but for its place and title.
  std::vector<Map> maps_;
  std::vector<ColourScale> scales_;  ///< One for each map.
  std::vector<Segment> lines_;
  std::vector<Chart> charts_;
  RunPage page_;
  PlotSummary summary_;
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
  const Plot plot(reader, options, is_movie);
  if (is_movie) {
    plot.draw_movie(file.staging_path(), progress);
  } else {
    plot.draw_picture(file.staging_path());
  }
  file.publish();
  return plot.summary();
}

}  // namespace equipde
