#include "data/hdf5/ordered_writes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>

namespace equipde::hdf5 {
namespace {

/// A fatal signal can cut a write short only between pages, which are multiples of this.
constexpr std::uint64_t page = 4096;

/// Of a heap of variable-length values. HDF5 passes it off as data, but changes it in place.
constexpr std::uint64_t heap_bytes = 4096;

/// A chunk up to this size may be a list's, which is rewritten with its checksum as the list grows.
constexpr std::uint64_t largest_list_chunk = page / 2;

/// A write of this size starts on its way to the disk at once, so that a later sync has less to wait for.
constexpr std::uint64_t large_write = 128 << 10;

/// The hole at the end lasts for half this many commits like the latest.
constexpr std::uint64_t commits_of_room = 8;
constexpr std::uint64_t rooms_of_size = 5;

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
  const bool changes_in_place = is_metadata || bytes <= largest_list_chunk;
  if (changes_in_place && address % page + bytes > page) address = rounded_up(address, page);
  // HDF5 extends a block that ends the file, which could then straddle two pages.
  end_ = address + bytes + (is_metadata ? 1 : 0);
  return address;
}

void OrderedWrites::write(Kind kind, std::uint64_t address, std::span<const std::byte> bytes) {
  if (kind != Kind::data && address < committed_end_) {
    waiting_[address] = {kind, {bytes.begin(), bytes.end()}};
    return;
  }
  make_room();
  write_now(address, bytes);
  if (bytes.size() >= large_write) sync_file_range(descriptor_, address, bytes.size(), SYNC_FILE_RANGE_WRITE);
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
  auto first = waiting_.upper_bound(address);
  if (first != waiting_.begin()) --first;
  for (const auto& [start, change] :
       std::ranges::subrange(first, waiting_.upper_bound(address + bytes.size()))) {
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
      is_synced_ = false;
    }
  }
}

bool OrderedWrites::resize(std::uint64_t size) {
  if (error_ != 0 || ftruncate(descriptor_, size) != 0) return false;
  size_ = size;
  is_synced_ = false;
  return true;
}

void OrderedWrites::sync() {
  if (error_ == 0 && !is_synced_ && fdatasync(descriptor_) != 0) error_ = errno;
  is_synced_ = true;
}

/// What was written before it reaches the file before what is written after it.
void OrderedWrites::barrier() {
  if (orders_on_disk_) sync();
}

void OrderedWrites::commit() {
  commit_length();
  commit_tree_nodes();
  commit_headers();
  if (error_ != 0) return;
  waiting_.clear();
  committed_end_ = end_;
}

/// It is made well before it is needed. A reader takes the file's size before it reads the superblock, so the
/// size stays several such steps ahead.
void OrderedWrites::make_room() {
  const std::uint64_t room = std::max(least_room_, commits_of_room * (end_ - std::min(end_, committed_end_)));
  if (least_room_ == 0 || declared_end_ >= end_ + room / 2 || !has_known_layout(superblock())) return;
  if (const std::uint64_t size = end_ + rooms_of_size * room; size_ >= size || resize(size))
    declare(end_ + room);
}

Superblock OrderedWrites::superblock() {
  Superblock bytes{};
  read(0, bytes);
  return bytes;
}

void OrderedWrites::declare(std::uint64_t length) {
  barrier();
  if (const Superblock bytes = superblock(); has_known_layout(bytes)) {
    write_now(0, declaring(length, bytes));
  } else if (waiting_.contains(0)) {
    write_now(0, waiting_.at(0).bytes);
  }
  declared_end_ = length;
}

void OrderedWrites::commit_length() {
  make_room();
  const std::uint64_t length = least_room_ > 0 ? std::max(declared_end_, end_) : end_;
  if (size_ < length && !resize(length) && error_ == 0) error_ = errno;
  if (length != declared_end_) declare(length);
  if (least_room_ == 0 && size_ > length) {
    barrier();
    static_cast<void>(resize(length));  // A longer file is as valid.
  }
}

/// Parents first: a node that splits keeps all its entries until its new sibling can be found.
void OrderedWrites::commit_tree_nodes() {
  std::multimap<std::byte, std::uint64_t, std::greater<>> by_level;
  for (const auto& [address, change] : waiting_) {
    if (change.kind == Kind::tree_node) by_level.emplace(change.bytes.at(level_offset), address);
  }
  for (std::optional<std::byte> last; const auto& [level, address] : by_level) {
    if (std::exchange(last, level) != level) barrier();
    write_now(address, waiting_.at(address).bytes);
  }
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
    if (first_page == stretch_by_page.begin()->first || first_page == stretch_by_page.rbegin()->first)
      barrier();
    std::vector<std::byte> bytes(stretch.second - stretch.first);
    read(stretch.first, bytes);
    write_now(stretch.first, bytes);
  }
}

}  // namespace equipde::hdf5
