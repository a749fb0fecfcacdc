// The first bytes of an HDF5 file, which declare its length.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace equipde::hdf5 {

/// Of version 2 or 3, with addresses of 8 bytes, as the HDF5 File Format Specification lays it out.
using Superblock = std::array<std::byte, 48>;

[[nodiscard]] bool has_known_layout(const Superblock& superblock);

/// With that length, and the checksum to match.
[[nodiscard]] Superblock declaring(std::uint64_t length, Superblock superblock);

}  // namespace equipde::hdf5
