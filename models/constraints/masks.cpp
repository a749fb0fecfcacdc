#include "models/constraints/masks.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/minimum.h>
#include <ATen/ops/tensor.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "models/constraints/checks.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using namespace detail;

void check_points(const Tensor& points, std::size_t axes, std::string_view where) {
  require(axes > 0, where, "needs at least one axis");
  require(points.dim() > 0 && points.size(-1) == axes, where,
          "the points must have the shape [..., {}], not [{}]", axes, listed(points.sizes()));
}

Tensor position_among(const Tensor& points, const std::vector<double>& position, std::string_view where) {
  check_points(points, position.size(), where);
  require(std::ranges::all_of(position, [](double x) { return std::isfinite(x); }), where,
          "the position ({}) is not finite", fmt::join(position, ", "));
  return at::tensor(position, at::kDouble).to(points.options());
}

}  // namespace

Tensor masked(const Tensor& raw, const Tensor& mask, const Target& known) {
  const Tensor values = known.like(raw);
  check_fits(mask, "the mask", raw.sizes(), "masked");
  check_fits(values, "the known values", raw.sizes(), "masked");
  return values + mask.to(raw.options()) * finite(raw, "masked");
}

Tensor condition_penalty(const Tensor& values, const Target& known) {
  const Tensor wanted = known.like(values);
  check_fits(wanted, "the known values", values.sizes(), "condition_penalty");
  return (values - wanted).square().mean();
}

Tensor interval_mask(const Tensor& x, Interval interval) {
  constexpr std::string_view where = "interval_mask";
  const double width = width_of(interval, x, where);
  return finite(((x - interval.low) / width) * ((interval.high - x) / width), where);
}

Tensor box_mask(const Tensor& points, const std::vector<Interval>& sides) {
  check_points(points, sides.size(), "box_mask");
  Tensor mask = interval_mask(points.select(-1, 0), sides[0]);
  for (int axis = 1; axis < sides.size(); ++axis) {
    mask = finite(mask * interval_mask(points.select(-1, axis), sides[axis]), "box_mask");
  }
  return mask;
}

Tensor segment_distance(const Tensor& points, const std::vector<double>& from,
                        const std::vector<double>& to) {
  constexpr std::string_view where = "segment_distance";
  const Tensor start = position_among(points, from, where);
  const Tensor span = position_among(points, to, where) - start;
  require(from != to, where, "both ends are at ({})", fmt::join(from, ", "));
  const Tensor size = length(span, where).clamp_min(precision_of(points, where).smallest);
  const Tensor direction = span / size;
  const Tensor offset = points - start;
  const Tensor along = (offset * direction).sum(-1, /*keepdim=*/true).clamp_min(0).clamp_max(size);
  return length(offset - along * direction, where);
}

Tensor circle_distance(const Tensor& points, const std::vector<double>& centre, double radius) {
  constexpr std::string_view where = "circle_distance";
  require(std::isfinite(radius) && radius > 0, where, "the radius must be positive, not {}", radius);
  const Tensor offset = (points - position_among(points, centre, where)) / radius;
  return finite((offset.square().sum(-1) - 1).abs() * (radius / 2), where);
}

Tensor distance_mask(const std::vector<Tensor>& distances) {
  constexpr std::string_view where = "distance_mask";
  require(!distances.empty(), where, "needs the distance to at least one wall");
  Tensor mask = finite(distances[0].abs(), where);
  for (std::size_t wall = 1; wall < distances.size(); ++wall) {
    check_fits(distances[wall], "a later distance", mask.sizes(), where);
    const Tensor distance = finite(distances[wall].abs(), where);
    // a b / (a + b), in a form that neither overflows nor divides by zero in a corner.
    const Tensor near = at::minimum(mask, distance);
    const Tensor far = at::maximum(mask, distance);
    mask = near / (1 + near / far.masked_fill(far == 0, 1));
  }
  return mask;
}

Tensor saturating_time_mask(const Tensor& t, double rate) {
  constexpr std::string_view where = "saturating_time_mask";
  require(rate > 0 && rate <= precision_of(t, where).largest, where,
          "the rate must be positive and finite, not {}", rate);
  return -(-rate * t).expm1();
}

}  // namespace equipde::constraints
