// The bytes of a growing HDF5 file, written in an order that leaves a valid file after every system call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "data/hdf5/superblock.hpp"

namespace equipde::hdf5 {

/// Data and new metadata go straight to the file, where nothing points to them yet. Changes to metadata that
/// is in use wait for `commit`. That is safe as long as the file only grows: nothing may be deleted.
class OrderedWrites {
 public:
  enum class Kind : std::uint8_t { data, superblock, tree_node, header };

  /// Does not own `descriptor`.
  explicit OrderedWrites(int descriptor);

  /// Of the space that HDF5 has allocated.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  void set_end(std::uint64_t end) { end_ = end; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// The errno of the first call that failed, or 0. From then on nothing is written.
  [[nodiscard]] int error() const { return error_; }

  [[nodiscard]] std::uint64_t allocate(Kind kind, std::uint64_t bytes);
  void write(Kind kind, std::uint64_t address, std::span<const std::byte> bytes);

  /// Includes the changes that wait, and gives zeros past the end of the file.
  void read(std::uint64_t address, std::span<std::byte> bytes);

  /// Says that opening has found the end of what is in use. Before, all of the file counts as such.
  void opened() { declared_end_ = committed_end_ = std::min(committed_end_, end_); }

  /// A reader follows no pointer beyond the length that it found on opening. So from the next commit on, the
  /// file ends with a hole of at least half this size, into which it grows. With zero it ends with its
  /// contents.
  void keep_room(std::uint64_t bytes) { least_room_ = bytes; }

  /// From now on the order holds on the disk too, and so through a power cut.
  void order_on_disk() { orders_on_disk_ = true; }

  void commit();
  /// Forces all that was written to the disk.
  void sync();

 private:
  struct Change {
    Kind kind;
    std::vector<std::byte> bytes;
  };

  void write_now(std::uint64_t address, std::span<const std::byte> bytes);
  [[nodiscard]] bool resize(std::uint64_t size);
  void barrier();
  [[nodiscard]] Superblock superblock();
  void declare(std::uint64_t length);
  void make_room();
  void commit_length();
  void commit_tree_nodes();
  void commit_headers();

  int descriptor_;
  int error_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t committed_end_ = 0;
  std::uint64_t declared_end_ = 0;  ///< By the superblock in the file.
  std::uint64_t least_room_ = 0;
  bool orders_on_disk_ = false;
  bool is_synced_ = true;
  std::map<std::uint64_t, Change> waiting_;  ///< By address.
};

}  // namespace equipde::hdf5
