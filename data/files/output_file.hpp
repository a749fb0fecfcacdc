// The one way in which commands claim an output: checked before any work, and published atomically.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "data/files/claim.hpp"
#include "data/files/unfinished.hpp"

namespace equipde {

/// A claim on a path, held until destruction. Write to `staging_path()`, then `publish()`. Until then any old
/// file at the path is untouched, and destruction removes what was written.
class OutputFile {
 public:
  enum class Sync : bool { no, yes };

  /// Throws InputError if `path` exists and `overwrite` is false, is one of `inputs`, lies in a missing or
  /// unwritable folder, or is claimed by another command.
  OutputFile(std::filesystem::path path, bool overwrite,
             const std::vector<std::filesystem::path>& inputs = {});

  /// Claims a file that is there, to go on writing it in place.
  [[nodiscard]] static OutputFile existing(std::filesystem::path path,
                                           const std::vector<std::filesystem::path>& inputs = {});

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// An empty hidden file beside the output, with the same extension.
  [[nodiscard]] const std::filesystem::path& staging_path() const { return staging_; }

  /// Moves the staged file into place. A writer that has it open may go on writing, still under the claim.
  /// Without `Sync::yes` a power cut may leave an empty file.
  void publish(Sync sync = Sync::yes);
  /// The same with another output, published in the same folder, in place of the staged file.
  void replace_with(const OutputFile& other);
  /// Forces the published file and its name to the disk.
  void sync() const;
  [[nodiscard]] bool is_published() const { return published_; }

  /// Open for reading and writing.
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  OutputFile() = default;

  void open_for_writing(const std::filesystem::path& file, int flags);
  void force_to_disk() const;
  void require_replaceable() const;

  std::filesystem::path path_;    ///< As the user gave it.
  std::filesystem::path target_;  ///< With links followed.
  std::optional<Claim> claim_;
  std::filesystem::path staging_;
  Unfinished unfinished_;
  bool overwrite_ = false;
  bool published_ = false;
  int descriptor_ = -1;  ///< Of the staged or existing file.
};

}  // namespace equipde
