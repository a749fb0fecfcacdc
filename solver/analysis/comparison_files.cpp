#include "solver/analysis/comparison_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/formats/csv_table.hpp"
#include "data/pictures/comparison_picture.hpp"
#include "data/pictures/roundness_picture.hpp"
#include "solver/case_file.hpp"

namespace equipde {
namespace {

Rectangle extent_of(const Grid& grid) {
  return {{grid.x.low, grid.x.low + grid.x.cells * grid.spacing},
          {grid.y.low, grid.y.low + grid.y.cells * grid.spacing}};
}

RoundnessPicture roundness_picture(const Comparison& comparison, const Case& problem,
                                   const std::string& case_name) {
  const auto radii = [](const std::optional<Contour>& contour) {
    return contour ? contour->radii : std::span<const double>();
  };
  const Reference& reference = comparison.references.front();
  RoundnessPicture picture{
      .title = fmt::format("{0:.40}:  {1:.20} {2} on {3} × {4} cells, and its contour {1:.20} = {5}",
                           case_name, reference.field, describe_end(comparison, problem),
                           problem.grid.x.cells, problem.grid.y.cells, *comparison.contour_level),
      .extent = extent_of(problem.grid),
      .entries = {{reference.is_exact ? "exact" : "finer grid", &reference.values,
                   radii(comparison.reference_contour)}}};
  for (const OperatorScore& score : comparison.operators) {
    picture.entries.push_back(
        {score.name, score.failure.empty() ? &score.solution : nullptr, radii(score.contour)});
  }
  return picture;
}

ComparisonPicture::Entry picture_entry(const OperatorScore& score, std::size_t unknown) {
  if (!score.failure.empty()) return {score.name};
  const FieldScore& field = score.fields[unknown];
  return {score.name, &field.space_error_map, field.error.rms, field.space_error.rms,
          field.direction_dependence};
}

}  // namespace

ComparisonFiles::ComparisonFiles(const std::filesystem::path& folder, const Case& problem,
                                 const std::filesystem::path& case_file, bool with_roundness, bool overwrite)
    : case_name_(case_file.filename()),
      folder_(folder),
      table_(folder / "comparison.csv", overwrite, input_files(problem, case_file)) {
  const auto claim = [&](const std::string& name) {
    pictures_.emplace_back(folder / name, overwrite, input_files(problem, case_file));
  };
  // Later pictures are numbered, not named, since the unknowns' names have not been checked yet.
  for (std::size_t i = 0; i < problem.unknowns.size(); ++i)
    claim(i == 0 ? "comparison.png" : fmt::format("comparison-{}.png", i + 1));
  if (with_roundness) claim("roundness.png");
}

void ComparisonFiles::write_table(const Comparison& comparison) {
  std::vector<CsvRow> rows{{"operator", "field", "reference", "max_error", "rms_error", "relative_l2_error",
                            "rms_space_error", "rms_time_error", "direction_dependence", "steps",
                            "operator_applications", "stepping_seconds", "failure"}};
  if (comparison.contour_level)
    rows[0].insert(rows[0].end() - 1, {"mean_radius_cells", "out_of_roundness_cells"});
  for (std::size_t i = 0; i < comparison.references.size(); ++i) {
    const Reference& reference = comparison.references[i];
    for (const OperatorScore& score : comparison.operators) {
      CsvRow row{score.name, reference.field, reference.is_exact ? "exact" : "finer"};
      if (score.failure.empty()) {
        const FieldScore& field = score.fields[i];
        row.insert(row.end(),
                   {field.error.max, field.error.rms, field.error.relative_l2, field.space_error.rms,
                    field.time_error.rms, field.direction_dependence, score.statistics.steps,
                    score.statistics.operator_applications, score.statistics.stepping_seconds});
      }
      if (i == 0 && score.contour)
        row.insert(row.end(), {score.contour->mean_radius(), score.contour->out_of_roundness()});
      row.resize(rows.front().size());
      row.back() = score.failure;
      rows.push_back(std::move(row));
    }
  }
  write_csv(table_.staging_path(), rows);
  table_.publish();
}

void ComparisonFiles::draw_pictures(const Comparison& comparison, const Case& problem) {
  for (std::size_t i = 0; i < comparison.references.size(); ++i) {
    const Reference& reference = comparison.references[i];
    ComparisonPicture picture{
        .title = fmt::format("{:.40}:  {:.80}", case_name_, problem.unknowns[i].equation.value),
        .subtitle = fmt::format(
            "{} × {} cells, against {}. Space error is what remains when the time error is "
            "removed (tolerance {:.0e}).",
            problem.grid.x.cells, problem.grid.y.cells, describe(reference), comparison.tight_tolerance),
        .solution_title = fmt::format("{:.20} {}", reference.field, describe_end(comparison, problem)),
        .solution = &reference.values,
        .extent = extent_of(problem.grid)};
    std::ranges::replace_if(picture.title, [](unsigned char c) { return c < ' '; }, ' ');
    for (const OperatorScore& score : comparison.operators)
      picture.entries.push_back(picture_entry(score, i));
    draw(picture, pictures_[i].staging_path());
    pictures_[i].publish();
  }
  if (comparison.contour_level) {
    draw(roundness_picture(comparison, problem, case_name_), pictures_.back().staging_path());
    pictures_.back().publish();
  }
}

std::vector<std::string> ComparisonFiles::picture_paths() const {
  std::vector<std::string> paths;
  paths.reserve(pictures_.size());
  for (const OutputFile& picture : pictures_) paths.push_back(picture.path());
  return paths;
}

std::string describe_end(const Comparison& comparison, const Case& problem) {
  return comparison.is_steady ? "at steady state" : fmt::format("at t = {}", problem.time.frames.back());
}

std::string describe(const Reference& reference) {
  if (reference.is_exact) return "the exact solution";
  return fmt::format("{} on a grid {} times finer", reference_operator, reference_refinement);
}

}  // namespace equipde
