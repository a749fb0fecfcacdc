// Boundary and initial conditions: g + s v, with a mask s that is zero where g is prescribed.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/constraints/arguments.hpp"

namespace equipde::constraints {

/// known + mask * raw, in the shape of `raw`. It equals `known` where the mask is zero, even if `raw` has
/// overflowed, and its derivatives there are those of the formula.
[[nodiscard]] at::Tensor masked(const at::Tensor& raw, const at::Tensor& mask, const Target& known = 0.0);

/// The soft form: the mean of (values - known)^2, for values sampled on the boundary or at the start.
[[nodiscard]] at::Tensor condition_penalty(const at::Tensor& values, const Target& known = 0.0);

/// p (1 - p), where p goes from 0 to 1 as x crosses the interval. On a grid, multiply one for each axis.
[[nodiscard]] at::Tensor interval_mask(const at::Tensor& x, Interval interval = {});

/// The product of the sides' interval masks, from `points` [..., axes] to [...].
[[nodiscard]] at::Tensor box_mask(const at::Tensor& points, const std::vector<Interval>& sides);

/// The distance from `points` [..., axes] to a straight wall, as [...].
[[nodiscard]] at::Tensor segment_distance(const at::Tensor& points, const std::vector<double>& from,
                                          const std::vector<double>& to);

/// |r^2 - radius^2| / (2 radius) at a distance r from the centre. Near the circle (or sphere) that is the
/// distance to it, and unlike that distance it is smooth at the centre.
[[nodiscard]] at::Tensor circle_distance(const at::Tensor& points, const std::vector<double>& centre,
                                         double radius);

/// 1 / sum(1 / |distance|): a mask for a domain with several walls, from the distance to each. It tends to
/// the nearest wall's distance without the creases of a minimum.
[[nodiscard]] at::Tensor distance_mask(const std::vector<at::Tensor>& distances);

/// 1 - exp(-rate t): an initial mask that levels off. The other usual one is t itself.
[[nodiscard]] at::Tensor saturating_time_mask(const at::Tensor& t, double rate);

}  // namespace equipde::constraints
