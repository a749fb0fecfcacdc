// A folder for a command's outputs, each of which is then claimed as an OutputFile.
#pragma once

#include <filesystem>

#include "data/files/unfinished.hpp"

namespace equipde {

/// Creates the folder if it is missing, and removes it again if nothing was published in it.
class OutputFolder {
 public:
  /// Throws InputError.
  explicit OutputFolder(std::filesystem::path path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool created_;
  Unfinished unfinished_;
};

}  // namespace equipde
