// The folder that a comparison is saved in: comparison.csv, and a picture for each unknown.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "data/output_file.hpp"
#include "data/output_folder.hpp"
#include "solver/comparison.hpp"

namespace equipde {

class ComparisonFiles {
 public:
  /// Claims the files, so that a clash is found before any work. Throws InputError.
  ComparisonFiles(const std::filesystem::path& folder, const Case& problem, bool overwrite);

  void write_table(const Comparison& comparison);

  /// `case_name` is their heading. Throws std::runtime_error if gnuplot is missing.
  void draw_pictures(const Comparison& comparison, const Case& problem, const std::string& case_name);

  [[nodiscard]] std::string table_path() const { return table_.path(); }
  [[nodiscard]] std::vector<std::string> picture_paths() const;

 private:
  OutputFolder folder_;
  OutputFile table_;
  std::vector<OutputFile> pictures_;
};

/// "the exact solution", or how the finer one was found.
[[nodiscard]] std::string describe(const Reference& reference);

}  // namespace equipde
