// The state from which a run goes on.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace equipde {

/// Fills `values` with whole rows of a field or another plane, from `first_row` on.
using RowSource = std::function<void(int plane, int first_row, std::span<double> values)>;

/// Every release reads the entries that describe the solution: "fields/", "time", "is_steady", "counters/",
/// "recorder/" and "file/". Those under "method/" serve only the release that saved them.
struct Checkpoint {
  /// Of the former. To change their names or meanings, raise it and add a step to `migrated_checkpoint`.
  static constexpr int version = 2;

  std::string release;
  std::map<std::string, std::vector<double>> numbers;
  /// Indices for `rows`, from 0 on without a gap. Several names may share one.
  std::map<std::string, int> planes;
  RowSource rows;
};

/// The name of the plane that holds a field, or a time derivative such as u_t.
[[nodiscard]] inline std::string field_entry(std::string_view field) {
  return "fields/" + std::string(field);
}

}  // namespace equipde
