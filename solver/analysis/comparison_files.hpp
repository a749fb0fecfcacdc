// The folder that a comparison is saved in: comparison.csv, a picture for each unknown, and one of roundness
// if that was measured.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/files/output_file.hpp"
#include "data/files/output_folder.hpp"
#include "solver/comparison.hpp"

namespace equipde {

class ComparisonFiles {
 public:
  /// Claims the files, so that a clash is found before any work. Throws InputError.
  ComparisonFiles(const std::filesystem::path& folder, const Case& problem,
                  const std::filesystem::path& case_file, bool with_roundness, bool overwrite);

  void write_table(const Comparison& comparison);

  /// Throws std::runtime_error.
  void draw_pictures(const Comparison& comparison, const Case& problem);

  [[nodiscard]] std::string table_path() const { return table_.path(); }
  [[nodiscard]] std::vector<std::string> picture_paths() const;

 private:
  std::string case_name_;
  OutputFolder folder_;
  OutputFile table_;
  std::vector<OutputFile> pictures_;
};

/// "the exact solution", or how the finer one was found.
[[nodiscard]] std::string describe(const Reference& reference);

/// "at t = 0.1", or "at steady state".
[[nodiscard]] std::string describe_end(const Comparison& comparison, const Case& problem);

}  // namespace equipde
