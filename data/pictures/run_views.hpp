// What a picture can show of a run: its fields and vectors, its series, and profiles along lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/pictures/chart.hpp"
#include "data/runs/run_reader.hpp"

namespace equipde {

/// A field, or the vector that the run holds as NAME_x and NAME_y.
struct Subject {
  std::string name;
  std::vector<int> fields;
  std::string units;

  [[nodiscard]] bool is_vector() const { return fields.size() == 2; }
};

/// Throws InputError.
class RunViews {
 public:
  explicit RunViews(const RunReader& run) : run(run), notes(run.notes()) {}

  /// Each field, but a vector in place of its components.
  [[nodiscard]] std::vector<Subject> subjects() const;
  [[nodiscard]] Subject subject(const std::string& name) const;

  /// The series of each chart: a field's probes together, and the others alone.
  [[nodiscard]] std::vector<std::vector<std::string>> series_groups() const;

  /// Each curve keeps its extremes within each of `pixels` stretches.
  [[nodiscard]] Chart series_chart(const std::vector<std::string>& names, int pixels) const;

  /// Interpolated linearly between the cells' centres, and NaN outside the domain. The horizontal axis is x
  /// or y where the line follows it, and otherwise the distance from its start.
  [[nodiscard]] Chart profile_chart(const Subject& subject, std::size_t frame, const Segment& line) const;

  [[nodiscard]] Rectangle extent() const;

  /// As in "u at t = 0.1 s".
  [[nodiscard]] std::string title(const Subject& subject, std::size_t frame) const;

  /// `name`, with the units of the dataset at `path`.
  [[nodiscard]] std::string label(const std::string& name, const std::string& path) const;

  const RunReader& run;
  const RunNotes notes;

 private:
  [[nodiscard]] std::optional<int> field_named(const std::string& name) const;
  [[nodiscard]] std::optional<Subject> vector_named(const std::string& name) const;
  [[nodiscard]] std::vector<double> values_at(int field, std::size_t frame,
                                              std::span<const Point> points) const;
};

}  // namespace equipde
