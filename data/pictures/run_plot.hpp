// Draws a run file as a PNG picture or a GIF movie.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/progress.hpp"

namespace equipde {

/// docs/runs.md describes them. With neither `fields` nor `charts`, the run's first fields and series are
/// drawn.
struct PlotOptions {
  std::vector<std::string> fields;
  std::vector<std::string> charts;  ///< Each lists its series, with commas between.
  std::optional<double> time;
  std::optional<std::int64_t> frame;
  std::optional<std::array<double, 2>> range;
  std::string colour_map = "viridis";
  std::optional<std::vector<double>> contours;  ///< Their levels; by default the ticks of the colour bar.
  std::optional<std::string> arrows;            ///< A vector to draw over every map.
  std::vector<std::array<double, 4>> lines;     ///< Of the profiles: x and y at the start, and at the end.
  std::optional<int> size;
  double fps = 10;
  int max_frames = 200;
};

struct PlotSummary {
  struct Map {
    std::string field;
    std::array<double, 2> range;  ///< Of its colour bar.
    std::array<int, 4> pixels;    ///< Left, top, width and height.
    std::vector<double> contours;
  };

  struct Profile {
    std::string field;
    std::array<double, 4> line;
    std::vector<std::array<double, 2>> points;  ///< Places as on the chart's axis, and values.
  };

  std::vector<Map> maps;
  std::vector<std::string> series;
  std::vector<Profile> profiles;
  std::vector<double> times;  ///< Of the frames drawn.
  std::size_t left_out = 0;   ///< Fields and series for which the default page had no room.
};

/// The extension of `output` chooses the format. Throws InputError before anything is written.
PlotSummary plot_run(const std::filesystem::path& run, const std::filesystem::path& output, bool overwrite,
                     const PlotOptions& options = {}, const Progress& progress = {});

}  // namespace equipde
