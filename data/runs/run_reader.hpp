// Reads the frames and series of a run file, which may be in progress.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/error.hpp"
#include "data/hdf5/hdf5.hpp"
#include "data/runs/run_notes.hpp"

namespace equipde {

/// Of the frames and series. The checkpoint, which readers never look at, has a version of its own.
inline constexpr int run_format_version = 1;

[[nodiscard]] InputError damaged_run(const std::filesystem::path& path, std::string_view cause);

/// Throws InputError for a file that is truncated, foreign, damaged or newer. It reads no variable-length
/// text, damage to which can crash HDF5.
class RunReader {
 public:
  explicit RunReader(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] const std::vector<double>& y() const { return y_; }
  [[nodiscard]] const std::vector<double>& x() const { return x_; }
  [[nodiscard]] double spacing() const { return spacing_; }
  [[nodiscard]] const std::vector<std::string>& field_names() const { return field_names_; }

  /// The first is their scale, "t".
  [[nodiscard]] const std::vector<std::string>& series_names() const { return series_names_; }
  [[nodiscard]] std::size_t sample_count() const { return sample_count_; }

  [[nodiscard]] RunNotes notes() const;

  void read_rows(int field, std::size_t frame, int first_row, std::span<double> values) const;
  void read_samples(int series, std::size_t first, std::span<double> values) const;

 private:
  void require_known_format() const;
  void open_fields();
  void open_series();

  std::filesystem::path path_;
  hdf5::File file_;
  std::vector<double> times_;
  std::vector<double> y_;
  std::vector<double> x_;
  double spacing_ = 0;
  std::vector<std::string> field_names_;
  std::vector<hdf5::Dataset> fields_;
  std::vector<std::string> series_names_;
  std::vector<hdf5::Dataset> series_;
  std::size_t sample_count_ = 0;
};

}  // namespace equipde
