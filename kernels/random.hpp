// Random numbers as a function of their place, so that no result depends on who computes it. NVRTC compiles
// this text too.
#pragma once

#include "kernels/pointwise.hpp"

namespace equipde {

/// The finalizer of SplitMix64: a bijection in which every input bit changes every output bit.
EQUIPDE_HOST_DEVICE constexpr unsigned long long scrambled(unsigned long long bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

/// Uniform in (0, 1), and exact in either precision. `cell` is y · nx + x.
template <class T>
EQUIPDE_HOST_DEVICE constexpr T random_fraction(unsigned long long key, int stream, unsigned long long cell) {
  constexpr unsigned long long step = 0x9e3779b97f4a7c15ULL;
  const unsigned long long bits = scrambled(scrambled(key + step * (stream + 1)) + step * cell);
  return static_cast<T>(static_cast<int>(bits >> 40) | 1) * T(0x1p-24);
}

}  // namespace equipde
