// An HDF5 file that a kill, a full disk or a power cut leaves as it was at a commit.
#pragma once

#include <memory>

#include "data/files/output_file.hpp"
#include "data/hdf5/hdf5.hpp"
#include "data/hdf5/ordered_writes.hpp"

namespace equipde::hdf5 {

/// Once it is published, datasets may only grow or be overwritten, and attributes only be updated.
/// Overwritten values reach the file at once. Of the datasets that grow in one commit, those created first
/// grow last.
class GrowingFile {
 public:
  enum class Mode : std::uint8_t { create, open };

  /// `output` must outlive it.
  GrowingFile(const OutputFile& output, Mode mode);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] File& root() { return file_; }

  /// As in `OrderedWrites`.
  void keep_room(std::uint64_t bytes) { writes_->keep_room(bytes); }
  void order_on_disk() { writes_->order_on_disk(); }

  /// These throw WriteError once a write has failed. Closing discards what was not committed.
  void require_written() const;
  void commit();
  void sync();

 private:
  std::string name_;
  std::unique_ptr<OrderedWrites> writes_;
  File file_;
};

}  // namespace equipde::hdf5
