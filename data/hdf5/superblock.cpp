#include "data/hdf5/superblock.hpp"

#include <bit>
#include <cstring>

namespace equipde::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little, "as HDF5's numbers are");

constexpr std::size_t version_at = 8;
constexpr std::size_t address_size_at = 9;
constexpr std::size_t length_at = 28;
constexpr std::size_t checksum_at = 44;

/// Jenkins' lookup3 hash of the bytes before the checksum, which HDF5 does not export.
std::uint32_t checksum_of(const Superblock& superblock) {
  std::array<std::uint32_t, 12> words{};
  std::memcpy(words.data(), superblock.data(), checksum_at);
  std::array<std::uint32_t, 3> state{};
  state.fill(0xdeadbeef + checksum_at);
  const auto part = [&](std::size_t index) -> std::uint32_t& { return state[index % 3]; };
  for (std::size_t first = 0; first < words.size(); first += 3) {
    for (std::size_t i = 0; i < 3; ++i) state[i] += words[first + i];
    if (first + 3 == words.size()) break;
    for (std::size_t i = 0; const int turn : {4, 6, 8, 16, 19, 4}) {
      part(i) = (part(i) - part(i + 2)) ^ std::rotl(part(i + 2), turn);
      part(i + 2) += part(i + 1);
      ++i;
    }
  }
  for (std::size_t i = 2; const int turn : {14, 11, 25, 16, 4, 14, 24}) {
    part(i) = (part(i) ^ part(i + 2)) - std::rotl(part(i + 2), turn);
    ++i;
  }
  return state[2];
}

}  // namespace

bool has_known_layout(const Superblock& superblock) {
  const auto version = std::to_integer<int>(superblock[version_at]);
  return (version == 2 || version == 3) && superblock[address_size_at] == std::byte{8};
}

Superblock declaring(std::uint64_t length, Superblock superblock) {
  std::memcpy(&superblock[length_at], &length, sizeof(length));
  const std::uint32_t checksum = checksum_of(superblock);
  std::memcpy(&superblock[checksum_at], &checksum, sizeof(checksum));
  return superblock;
}

}  // namespace equipde::hdf5
