// A running sum of a run's frames and series, which each checkpoint records.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/runs/run_reader.hpp"

namespace equipde {

/// HDF5's checksums cover every chunk, but not the index of the chunks, where damage can put one sound chunk
/// in the place of another. This finds that.
class RunDigest {
 public:
  /// `series` counts their scale too.
  RunDigest(std::span<const double> y, std::span<const double> x, std::size_t fields, std::size_t series);

  /// Reads the whole run, so that HDF5 verifies it too. Throws unless it starts as `recorded`, which is empty
  /// or from `record`, says.
  RunDigest(const RunReader& run, std::span<const double> recorded);

  /// Each in the order of the file.
  void add_rows(int field, std::span<const double> values);
  void add_samples(int series, std::span<const double> values);

  /// Given how many have been added.
  [[nodiscard]] std::vector<double> record(std::size_t frames, std::size_t samples) const;

 private:
  std::uint32_t scales_;
  std::vector<std::uint32_t> fields_;
  std::vector<std::uint32_t> series_;
};

}  // namespace equipde
