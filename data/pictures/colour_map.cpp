#include "data/pictures/colour_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/error.hpp"

namespace equipde {
namespace {

struct Samples {
  std::string_view name;
  std::array<std::uint32_t, 9> colours;
};

// Even samples. viridis and magma are by Smith, van der Walt and Firing (CC0), and coolwarm is by Moreland.
// gray stops short of white, which marks cells outside the domain.
constexpr std::array<Samples, 4> maps{{
    {"viridis", {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    {"magma", {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf}},
    {"gray", {0x000000, 0x1e1e1e, 0x363636, 0x515151, 0x6d6d6d, 0x8a8a8a, 0xa9a9a9, 0xc8c8c8, 0xe8e8e8}},
    {"coolwarm", {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426}},
}};

}  // namespace

ColourMap::ColourMap(std::string_view name) : is_diverging_(name == "coolwarm") {
  std::vector<std::string> names;
  for (const Samples& map : maps) {
    if (map.name == name) {
      samples_ = map.colours;
      return;
    }
    names.emplace_back(map.name);
  }
  throw InputError(unknown_choice("colour map", name, names));
}

Colour ColourMap::at(double share) const {
  const double position = std::clamp(share, 0.0, 1.0) * (samples_.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), samples_.size() - 2);
  const auto channel = [&](int shift) {
    const auto of = [&](std::size_t sample) { return static_cast<double>(samples_[sample] >> shift & 0xff); };
    return static_cast<std::uint8_t>(std::lround(std::lerp(of(below), of(below + 1), position - below)));
  };
  return {channel(16), channel(8), channel(0)};
}

ColourMap ColourMap::reversed() const {
  ColourMap map = *this;
  std::ranges::reverse(map.samples_);
  return map;
}

}  // namespace equipde
