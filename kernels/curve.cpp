#include "kernels/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace equipde {
namespace {

/// With two, no bucket holds two knots until a gap shrinks to half the mean.
constexpr int buckets_per_knot = 2;

void check_points(std::span<const double> knots, std::span<const double> values) {
  if (knots.empty() || knots.size() != values.size()) {
    throw std::invalid_argument(fmt::format(
        "a curve needs one or more knots and a value for each, not {} and {}", knots.size(), values.size()));
  }
  for (std::size_t i = 0; i < knots.size(); ++i) {
    if (!std::isfinite(knots[i] - knots[0]) || !std::isfinite(values[i] - values[i == 0 ? 0 : i - 1]))
      throw std::invalid_argument(
          fmt::format("a curve's point ({}, {}) is not finite, or too large", knots[i], values[i]));
    if (i > 0 && knots[i] <= knots[i - 1])
      throw std::invalid_argument(
          fmt::format("a curve's knots must ascend, but {} follows {}", knots[i], knots[i - 1]));
  }
}

}  // namespace

Curve::Curve(std::vector<double> knots, std::vector<double> values)
    : knots_(std::move(knots)), values_(std::move(values)) {
  check_points(knots_, values_);
  const int count = static_cast<int>(knots_.size());
  const int buckets = buckets_per_knot * count;
  const double density = buckets / (knots_.back() - knots_.front());
  table_ = {.count = count,
            .last_bucket = buckets - 1,
            .first = knots_.front(),
            .last = knots_.back(),
            .buckets_per_unit = std::isfinite(density) ? density : 0};

  // Knots are sorted into buckets by the very rule that looks them up, so rounding cannot lose one.
  starts_.resize(buckets);
  for (const double knot : std::span(knots_).subspan(1)) ++starts_[table_.bucket(knot)];
  table_.widest_stride = static_cast<int>(std::bit_floor<unsigned>(std::ranges::max(starts_)));
  int passed = 0;
  for (int& start : starts_) start = std::exchange(passed, passed + start);

  knots_.push_back(std::numeric_limits<double>::infinity());
  values_.push_back(values_.back());
  table_.knots = knots_.data();
  table_.values = values_.data();
  table_.starts = starts_.data();
}

}  // namespace equipde
