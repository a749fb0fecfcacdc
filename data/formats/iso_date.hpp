// Dates and times as ISO 8601 writes them.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace equipde {

struct IsoDate {
  std::chrono::sys_seconds whole;  ///< In UTC if it has a zone, and else as written.
  double fraction = 0;             ///< Of a second.
  bool has_zone = false;

  [[nodiscard]] double seconds_since(const IsoDate& start) const {
    return static_cast<double>((whole - start.whole).count()) + (fraction - start.fraction);
  }
};

/// From "2024-03" to "2024-03-01T12:30:15.5+01:00", with a T or a space.
[[nodiscard]] std::optional<IsoDate> parse_iso_date(std::string_view written);

}  // namespace equipde
