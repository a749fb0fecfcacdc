// equipde compare
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "solver/analysis/comparison_files.hpp"
#include "solver/case_file.hpp"
#include "solver/runs/run_json.hpp"

namespace equipde::cli {
namespace {

Json contour_json(const std::optional<Contour>& contour) {
  if (!contour) return nullptr;
  return {{"mean_radius_cells", contour->mean_radius()},
          {"out_of_roundness_cells", contour->out_of_roundness()}};
}

Json operator_json(const OperatorScore& score, std::span<const Reference> references) {
  Json json{{"operator", score.name}, {"identity", score.identity}};
  if (!score.failure.empty()) {
    json["failure"] = score.failure;
    return json;
  }
  json["device"] = name_of(score.device);
  json.update(json_of(score.statistics));
  for (std::size_t i = 0; i < references.size(); ++i) {
    const FieldScore& field = score.fields[i];
    json["fields"][references[i].field] = {{"error", json_of(field.error)},
                                           {"space_error", json_of(field.space_error)},
                                           {"time_error", json_of(field.time_error)},
                                           {"direction_dependence", field.direction_dependence}};
  }
  return json;
}

Json summary_json(const Case& problem, const Comparison& comparison, const ComparisonFiles& files) {
  Json json{{"table", files.table_path()},
            {"pictures", files.picture_paths()},
            {"end", problem.time.frames.back()},
            {"steady", comparison.is_steady},
            {"tight_tolerance", comparison.tight_tolerance}};
  for (const Reference& reference : comparison.references) {
    json["references"][reference.field] = reference.is_exact ? "exact" : "finer";
  }
  for (const OperatorScore& score : comparison.operators) {
    json["operators"].push_back(operator_json(score, comparison.references));
    if (comparison.contour_level) json["operators"].back()["contour"] = contour_json(score.contour);
  }
  if (comparison.contour_level) json["reference_contour"] = contour_json(comparison.reference_contour);
  return json;
}

std::size_t name_width(const Comparison& comparison) {
  std::size_t width = std::string_view("reference").size();
  for (const OperatorScore& score : comparison.operators) width = std::max(width, score.name.size());
  return width;
}

void print_roundness(const Comparison& comparison) {
  const std::size_t width = name_width(comparison);
  const auto print_row = [&](std::string_view name, const std::optional<Contour>& contour) {
    if (contour) {
      fmt::print("{:<{}}{:>13.3f}{:>18.1e}\n", name, width, contour->mean_radius(),
                 contour->out_of_roundness());
    } else {
      fmt::print("{:<{}}  no closed contour clear of the walls and the mask\n", name, width);
    }
  };
  fmt::print("The outermost contour {} = {}, in cells\n\n", comparison.references.front().field,
             *comparison.contour_level);
  fmt::print("{:<{}}{:>13}{:>18}\n", "operator", width, "mean radius", "out of roundness");
  print_row("reference", comparison.reference_contour);
  for (const OperatorScore& score : comparison.operators) {
    if (score.failure.empty()) print_row(score.name, score.contour);
  }
  fmt::print("\n");
}

void print_table(const Comparison& comparison, std::size_t unknown) {
  constexpr std::string_view row = "{:<{}}{:>11}{:>11}{:>11}{:>11}{:>11}{:>9}{:>14}{:>9}\n";
  const auto figure = [](double value) { return std::isfinite(value) ? fmt::format("{:.2e}", value) : "-"; };
  const std::size_t width = name_width(comparison);

  fmt::print(row, "operator", width, "max error", "rms error", "space", "time", "direction", "steps",
             "applications", "seconds");
  for (const OperatorScore& score : comparison.operators) {
    if (!score.failure.empty()) {
      fmt::print("{:<{}}  no result: {}\n", score.name, width, score.failure);
      continue;
    }
    const FieldScore& field = score.fields[unknown];
    fmt::print(row, score.name, width, figure(field.error.max), figure(field.error.rms),
               figure(field.space_error.rms), figure(field.time_error.rms),
               std::isnan(field.direction_dependence) ? "-" : figure(field.direction_dependence),
               score.statistics.steps, score.statistics.operator_applications,
               fmt::format("{:.4f}", score.statistics.stepping_seconds));
  }
}

void print_tables(const Case& problem, const Comparison& comparison) {
  for (std::size_t i = 0; i < comparison.references.size(); ++i) {
    const Reference& reference = comparison.references[i];
    fmt::print("{} {} on {} x {} cells, against {}\n\n", reference.field, describe_end(comparison, problem),
               problem.grid.x.cells, problem.grid.y.cells, describe(reference));
    print_table(comparison, i);
    fmt::print("\n");
  }
  fmt::print(
      "space:      the operator's own rms error, from a second run at tolerance {:.0e}\n"
      "time:       the rms error from time stepping and round-off\n"
      "direction:  the share of this solution's Laplacian that depends on how the grid is turned\n\n",
      comparison.tight_tolerance);
  if (comparison.contour_level) print_roundness(comparison);
}

}  // namespace

void run(const CompareArguments& arguments) {
  const Case problem = read_case(arguments.case_file, arguments.overrides);
  ComparisonFiles files(arguments.output, problem, arguments.case_file, arguments.roundness.has_value(),
                        arguments.overwrite);
  ProgressBar bar;
  const Comparison comparison = compare(problem, {arguments.operators, arguments.roundness, arguments.device},
                                        [&](double share, std::string_view run) { bar.update(share, run); });
  bar.clear();

  // The figures come first, so that they are not lost if drawing fails.
  if (!arguments.json) print_tables(problem, comparison);
  files.write_table(comparison);
  files.draw_pictures(comparison, problem);
  if (arguments.json) {
    print_json(summary_json(problem, comparison, files));
  } else {
    fmt::print("Wrote {}, {}.\n", files.table_path(), fmt::join(files.picture_paths(), ", "));
  }
}

}  // namespace equipde::cli
