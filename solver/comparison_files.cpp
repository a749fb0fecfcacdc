#include "solver/comparison_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/comparison_picture.hpp"
#include "data/csv_table.hpp"

namespace equipde {
namespace {

std::array<double, 2> range_of(const Grid& grid, Axis axis) {
  const GridAxis& along = grid.along(axis);
  return {along.low, along.low + along.cells * grid.spacing};
}

ComparisonPicture::Entry picture_entry(const OperatorScore& score, std::size_t unknown) {
  if (!score.failure.empty()) return {score.name};
  const FieldScore& field = score.fields[unknown];
  return {score.name, &field.space_error_map, field.error.rms, field.space_error.rms,
          field.direction_dependence};
}

}  // namespace

ComparisonFiles::ComparisonFiles(const std::filesystem::path& folder, const Case& problem, bool overwrite)
    : folder_(folder), table_(folder / "comparison.csv", overwrite) {
  // Later pictures are numbered, not named, since the unknowns' names have not been checked yet.
  for (std::size_t i = 0; i < problem.unknowns.size(); ++i) {
    pictures_.emplace_back(folder / (i == 0 ? "comparison.png" : fmt::format("comparison-{}.png", i + 1)),
                           overwrite);
  }
}

void ComparisonFiles::write_table(const Comparison& comparison) {
  std::vector<CsvRow> rows{{"operator", "field", "reference", "max_error", "rms_error", "relative_l2_error",
                            "rms_space_error", "rms_time_error", "direction_dependence", "steps",
                            "operator_applications", "stepping_seconds", "failure"}};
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
      row.resize(rows.front().size());
      row.back() = score.failure;
      rows.push_back(std::move(row));
    }
  }
  write_csv(table_.staging_path(), rows);
  table_.publish();
}

void ComparisonFiles::draw_pictures(const Comparison& comparison, const Case& problem,
                                    const std::string& case_name) {
  for (std::size_t i = 0; i < pictures_.size(); ++i) {
    const Reference& reference = comparison.references[i];
    ComparisonPicture picture{
        .title = fmt::format("{:.40}:  {:.80}", case_name, problem.unknowns[i].equation.value),
        .subtitle = fmt::format(
            "{} × {} cells, against {}. Space error is what remains when the time error is "
            "removed (tolerance {:.0e}).",
            problem.grid.x.cells, problem.grid.y.cells, describe(reference), comparison.tight_tolerance),
        .solution_title = fmt::format("{:.20} at t = {}", reference.field, problem.time.frames.back()),
        .solution = &reference.values,
        .x_range = range_of(problem.grid, Axis::x),
        .y_range = range_of(problem.grid, Axis::y)};
    std::ranges::replace_if(picture.title, [](unsigned char c) { return c < ' '; }, ' ');
    for (const OperatorScore& score : comparison.operators)
      picture.entries.push_back(picture_entry(score, i));
    draw(picture, pictures_[i].staging_path());
    pictures_[i].publish();
  }
}

std::vector<std::string> ComparisonFiles::picture_paths() const {
  std::vector<std::string> paths;
  paths.reserve(pictures_.size());
  for (const OutputFile& picture : pictures_) paths.push_back(picture.path());
  return paths;
}

std::string describe(const Reference& reference) {
  if (reference.is_exact) return "the exact solution";
  return fmt::format("{} on a grid {} times finer", reference_operator, reference_refinement);
}

}  // namespace equipde
