// What a run file says for the sake of its pictures and other readers. No result depends on it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "data/base/level_lines.hpp"
#include "data/hdf5/hdf5.hpp"

namespace equipde {

struct Outlines {
  static constexpr std::size_t max_segments = 1 << 18;

  std::vector<Segment> domain;     ///< It is closed, along the walls where need be.
  std::vector<Segment> materials;  ///< Where a coefficient or a source jumps, and around held regions.
};

struct RunNotes {
  std::map<std::string, std::string> units;  ///< By the dataset's path, such as "x" or "series/t".
  std::size_t probe_series = 0;  ///< The series after "t" that are probes: each of every field in turn.
  Outlines outlines;

  /// Empty if none were given.
  [[nodiscard]] std::string units_of(const std::string& path) const {
    return units.contains(path) ? units.at(path) : "";
  }
};

/// Into a file that has its fields and series. Both throw hdf5::Error.
void write_notes(hdf5::File& file, const RunNotes& notes);
[[nodiscard]] RunNotes read_notes(const hdf5::File& file);

}  // namespace equipde
