// A run's frames and series, cut down to what a picture can show. Memory does not grow with the run.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/base/field.hpp"
#include "data/runs/run_reader.hpp"

namespace equipde {

/// The least and the greatest finite value of a field in these frames; NaN if there is none.
[[nodiscard]] std::array<double, 2> value_range(const RunReader& run, int field,
                                                std::span<const std::size_t> frames);

/// At most `width` by `height` values, each the mean of its finite cells, or NaN.
[[nodiscard]] Field reduced_frame(const RunReader& run, int field, std::size_t frame, int width, int height);

/// Points (t, value): the first and the last, and the extremes of each of at most `stretches` stretches.
[[nodiscard]] std::vector<std::array<double, 2>> reduced_series(const RunReader& run, int series,
                                                                std::size_t stretches);

}  // namespace equipde
