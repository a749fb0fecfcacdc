// The files and folders that a program has to remove if a signal ends it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace equipde {

/// Lists a path for as long as it lives.
class Unfinished {
 public:
  Unfinished() = default;
  explicit Unfinished(const std::filesystem::path& path);

  /// Removes the listed files, and then the listed folders that are empty. Safe in a signal handler.
  static void remove_all() noexcept;

 private:
  struct Unlist {
    void operator()(const std::string* path) const noexcept;
  };

  std::unique_ptr<const std::string, Unlist> path_;
};

}  // namespace equipde
