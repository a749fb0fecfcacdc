// A curve's arrays, as every device reads them. NVRTC compiles this text too.
#pragma once

#include "kernels/host_device.hpp"

namespace equipde {

/// The knots' span is cut into equal buckets, each of which says where to start the search for a segment.
/// Segment i runs from knot i to the next; the last one is level, and ends at an added knot at infinity.
struct CurveTable {
  const double* knots;   ///< `count` + 1.
  const double* values;  ///< `count` + 1.
  const int* starts;     ///< Per bucket, the first segment that can reach into it.
  int count;
  int last_bucket;
  int widest_stride;  ///< This power of two and all smaller ones together pass the knots of any bucket.
  double first;
  double last;
  double buckets_per_unit;

  [[nodiscard]] EQUIPDE_HOST_DEVICE double value(double x) const {
    const double inside = clamped(x);
    const int i = segment(inside);
    const double share = (inside - knots[i]) / (knots[i + 1] - knots[i]);
    return x != x ? x : values[i] + share * (values[i + 1] - values[i]);
  }

  [[nodiscard]] EQUIPDE_HOST_DEVICE double slope(double x) const {
    const int i = segment(clamped(x));
    const double inside = (values[i + 1] - values[i]) / (knots[i + 1] - knots[i]);
    return x != x ? x : (x < first ? 0 : inside);
  }

  /// NaN goes to the first knot, so that any input reads within the arrays.
  [[nodiscard]] EQUIPDE_HOST_DEVICE double clamped(double x) const {
    return x > first ? (x < last ? x : last) : first;
  }

  [[nodiscard]] EQUIPDE_HOST_DEVICE int bucket(double inside) const {
    const int number = static_cast<int>((inside - first) * buckets_per_unit);
    return number < last_bucket ? number : last_bucket;
  }

  [[nodiscard]] EQUIPDE_HOST_DEVICE int segment(double inside) const {
    int i = starts[bucket(inside)];
    for (int stride = widest_stride; stride > 0; stride /= 2) {
      const int next = i + stride < count ? i + stride : count;
      if (knots[next] <= inside) i = next;
    }
    return i;
  }
};

}  // namespace equipde
