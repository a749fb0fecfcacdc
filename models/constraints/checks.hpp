// Argument checks and guards against overflow, for the constraints' implementations.
#pragma once

#include <ATen/ExpandUtils.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include "data/error.hpp"
#include "models/constraints/arguments.hpp"

namespace equipde::constraints::detail {

template <class... Args>
void require(bool holds, std::string_view where, fmt::format_string<Args...> what, Args&&... args) {
  if (!holds) throw InputError(where, fmt::format(what, std::forward<Args>(args)...));
}

/// For messages, which put brackets around it.
[[nodiscard]] inline auto listed(at::IntArrayRef shape) { return fmt::join(shape, ", "); }

struct Precision {
  double epsilon;
  double smallest;  ///< The smallest positive normal number.
  double largest;
};

[[nodiscard]] inline Precision precision_of(const at::Tensor& values, std::string_view where) {
  const auto of = []<class T>(std::numeric_limits<T> limits) {
    return Precision{limits.epsilon(), limits.min(), limits.max()};
  };
  if (values.scalar_type() == at::kFloat) return of(std::numeric_limits<float>());
  require(values.scalar_type() == at::kDouble, where, "needs float32 or float64 values, not {}",
          c10::toString(values.scalar_type()));
  return of(std::numeric_limits<double>());
}

/// Replaces infinities by the largest numbers. NaN stays, so that a failed training shows.
[[nodiscard]] inline at::Tensor finite(const at::Tensor& values, std::string_view where) {
  const double largest = precision_of(values, where).largest;
  return values.clamp(-largest, largest);
}

/// Euclidean lengths along the last axis, whose squares may overflow or underflow.
[[nodiscard]] inline at::Tensor length(const at::Tensor& vectors, std::string_view where) {
  const at::Tensor bounded = finite(vectors, where);
  const at::Tensor scale = bounded.detach().abs().amax(-1).clamp_min(precision_of(vectors, where).smallest);
  return finite(at::linalg_vector_norm(bounded.div(scale.unsqueeze(-1)), 2, -1).mul(scale), where);
}

inline void check_interval(const Interval& interval, std::string_view where) {
  require(std::isfinite(interval.low) && std::isfinite(interval.high) && interval.low < interval.high, where,
          "the interval from {} to {} must be finite and not empty", interval.low, interval.high);
}

/// Refuses an interval whose ends the precision of `points` cannot hold or tell apart.
[[nodiscard]] inline double width_of(const Interval& interval, const at::Tensor& points,
                                     std::string_view where) {
  check_interval(interval, where);
  const Precision precision = precision_of(points, where);
  const double width = interval.high - interval.low;
  const double reach = std::max(-interval.low, interval.high);
  require(std::max(width, reach) <= precision.largest &&
              width >= std::max(precision.smallest, reach * precision.epsilon),
          where, "the interval from {} to {} is too wide or too narrow for {} points", interval.low,
          interval.high, c10::toString(points.scalar_type()));
  return width;
}

/// Broadcasting both ways would silently turn [n] against [n, 1] into [n, n], so only `values` may stretch.
inline void check_fits(const at::Tensor& values, std::string_view name, at::IntArrayRef shape,
                       std::string_view where) {
  require(at::is_expandable_to(values.sizes(), shape), where, "the shape [{}] of {} does not fit [{}]",
          listed(values.sizes()), name, listed(shape));
}

}  // namespace equipde::constraints::detail
