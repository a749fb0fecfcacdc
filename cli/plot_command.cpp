// equipde plot
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"

namespace equipde::cli {

void run(const PlotArguments& arguments) {
  ProgressBar bar;
  const PlotSummary summary =
      plot_run(arguments.run_file, arguments.output, arguments.overwrite, arguments.options, bar.progress());
  bar.clear();
  if (arguments.json) {
    Json json{{"output", arguments.output.string()},
              {"times", summary.times},
              {"fields", Json::object()},
              {"series", summary.series},
              {"profiles", Json::array()}};
    for (const auto& map : summary.maps)
      json["fields"][map.field] = {{"range", map.range}, {"pixels", map.pixels}, {"contours", map.contours}};
    for (const auto& profile : summary.profiles)
      json["profiles"].push_back(
          {{"field", profile.field}, {"line", profile.line}, {"points", profile.points}});
    return print_json(json);
  }
  const std::vector<double>& times = summary.times;
  const std::string when = times.size() == 1
                               ? fmt::format("at t = {:.6g}", times.front())
                               : fmt::format("in {} frames to t = {:.6g}", times.size(), times.back());
  for (const auto& map : summary.maps)
    fmt::print("{} {}, with colours from {:.6g} to {:.6g}.\n", map.field, when, map.range[0], map.range[1]);
  if (!summary.series.empty()) fmt::print("Charts of {}.\n", fmt::join(summary.series, ", "));
  if (summary.left_out > 0)
    fmt::print("{} more did not fit; choose with --field and --series.\n", summary.left_out);
  fmt::print("Wrote {}.\n", arguments.output.string());
}

}  // namespace equipde::cli
