#include "data/hdf5/ordered_writes.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

namespace equipde::hdf5 {
namespace {

/// A fatal signal can cut a write short only between pages, which are multiples of this.
constexpr std::uint64_t page = 4096;

/// Of a heap of variable-length values. HDF5 passes it off as data, but changes it in place.
constexpr std::uint64_t heap_bytes = 4096;

/// In a version 1 B-tree node, after the signature and the type. Leaves have level 0.
constexpr std::size_t level_offset = 5;

constexpr std::uint64_t rounded_up(std::uint64_t address, std::uint64_t unit) {
  return (address + unit - 1) / unit * unit;
}

}  // namespace

OrderedWrites::OrderedWrites(int descriptor) : descriptor_(descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) error_ = errno;
  size_ = committed_end_ = status.st_size;
}

std::uint64_t OrderedWrites::allocate(Kind kind, std::uint64_t bytes) {
  const bool is_metadata = kind != Kind::data || bytes == heap_bytes;
  std::uint64_t address = rounded_up(end_, sizeof(double));
  if (is_metadata && address % page + bytes > page) address = rounded_up(address, page);
  // HDF5 extends a block that ends the file, which could then straddle two pages.
  end_ = address + bytes + (is_metadata ? 1 : 0);
  return address;
}

void OrderedWrites::write(Kind kind, std::uint64_t address, std::span<const std::byte> bytes) {
  if (kind == Kind::data || address >= committed_end_) return write_now(address, bytes);
  waiting_[address] = {kind, {bytes.begin(), bytes.end()}};
}

void OrderedWrites::read(std::uint64_t address, std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, address + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && error_ == 0) error_ = errno;
    if (count <= 0) break;
    done += count;
  }
  std::ranges::fill(bytes.subspan(done), std::byte{0});
  for (const auto& [start, change] : waiting_) {
    const std::uint64_t from = std::max(start, address);
    const std::uint64_t to = std::min(start + change.bytes.size(), address + bytes.size());
    if (from < to) std::copy_n(&change.bytes[from - start], to - from, &bytes[from - address]);
  }
}

void OrderedWrites::write_now(std::uint64_t address, std::span<const std::byte> bytes) {
  while (!bytes.empty() && error_ == 0) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), address);
    if (count < 0) {
      if (errno != EINTR) error_ = errno;
    } else {
      address += count;
      bytes = bytes.subspan(count);
      size_ = std::max(size_, address);
    }
  }
}

void OrderedWrites::commit() {
  // The superblock gives the file's length, beyond which readers follow no pointer.
  if (error_ == 0 && size_ < end_) {
    if (ftruncate(descriptor_, end_) != 0) error_ = errno;
    size_ = end_;
  }
  for (const auto& [address, change] : waiting_) {
    if (change.kind == Kind::superblock) write_now(address, change.bytes);
  }
  commit_tree_nodes();
  commit_headers();
  if (error_ != 0) return;
  waiting_.clear();
  committed_end_ = end_;
}

/// Parents first: a node that splits keeps all its entries until its new sibling can be found.
void OrderedWrites::commit_tree_nodes() {
  std::multimap<std::byte, std::uint64_t, std::greater<>> by_level;
  for (const auto& [address, change] : waiting_) {
    if (change.kind == Kind::tree_node) by_level.emplace(change.bytes.at(level_offset), address);
  }
  for (const auto& [level, address] : by_level) write_now(address, waiting_.at(address).bytes);
}

/// They hold the datasets' lengths. Those on one page change at once, and the first ones in the file last.
void OrderedWrites::commit_headers() {
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>, std::greater<>> stretch_by_page;
  for (const auto& [address, change] : waiting_) {
    if (change.kind != Kind::header) continue;
    auto& stretch = stretch_by_page.try_emplace(address / page, address, 0).first->second;
    stretch.second = address + change.bytes.size();
  }
  for (const auto& [first_page, stretch] : stretch_by_page) {
    std::vector<std::byte> bytes(stretch.second - stretch.first);
    read(stretch.first, bytes);
    write_now(stretch.first, bytes);
  }
}

}  // namespace equipde::hdf5
