#include "data/base/gaps.hpp"

#include <algorithm>
#include <cmath>

namespace equipde {

Field spread_outwards(const Field& field, bool wraps_x, bool wraps_y) {
  const auto within = [](int index, int count, bool wraps) {
    return wraps ? (index + count) % count : std::clamp(index, 0, count - 1);
  };
  Field result = field;
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) {
      if (std::isfinite(field.at(x, y))) continue;
      double sum = 0;
      double count = 0;
      for (int i = 0; i < 9; ++i) {
        const double value =
            field.at(within(x + i % 3 - 1, field.nx, wraps_x), within(y + i / 3 - 1, field.ny, wraps_y));
        if (!std::isfinite(value)) continue;
        sum += value;
        ++count;
      }
      result.at(x, y) = sum / count;
    }
  }
  return result;
}

}  // namespace equipde
