// Colour maps whose steps look even.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace equipde {

using Colour = std::array<std::uint8_t, 3>;

class ColourMap {
 public:
  /// Throws InputError for an unknown name.
  explicit ColourMap(std::string_view name);

  /// `share` runs from 0 to 1.
  [[nodiscard]] Colour at(double share) const;

  /// Whether its middle stands for zero.
  [[nodiscard]] bool is_diverging() const { return is_diverging_; }

  [[nodiscard]] ColourMap reversed() const;

 private:
  std::array<std::uint32_t, 9> samples_{};
  bool is_diverging_;
};

}  // namespace equipde
