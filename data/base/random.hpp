// Seeded random numbers that are the same with every standard library.
#pragma once

#include <cstdint>
#include <random>

namespace equipde {

/// The standard fixes the output of its engines but not of its distributions, so this uses only the former.
class Random {
 public:
  /// Each `stream` of a seed is an independent sequence.
  Random(std::uint64_t seed, std::uint64_t stream) : engine_(seeded(seed, stream)) {}

  [[nodiscard]] double uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_() >> 11) * 0x1p-53);
  }

 private:
  static std::mt19937_64 seeded(std::uint64_t seed, std::uint64_t stream) {
    std::seed_seq words{seed, seed >> 32, stream, stream >> 32};  // It keeps the low 32 bits of each.
    return std::mt19937_64(words);
  }

  std::mt19937_64 engine_;
};

}  // namespace equipde
