#include "models/compact/stencil_family.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_pinv.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <vector>

#include "kernels/prefilter.hpp"

namespace equipde {
namespace {

using at::Tensor;

Parity parity_x(StencilKind derivative) {
  return derivative == StencilKind::dx || derivative == StencilKind::q ? Parity::odd : Parity::even;
}

Parity parity_y(StencilKind derivative) { return derivative == StencilKind::q ? Parity::odd : Parity::even; }

/// Projects [..., 9, 9] onto the Laplacians that have a `Prefilter`, which are as accurate and faster to
/// apply.
Tensor factorable(const Tensor& filters) {
  constexpr int radius = Prefilter::radius + 1;
  constexpr int area = (2 * radius + 1) * (2 * radius + 1);
  std::vector<double> weights;
  for (const Stencil& product : Prefilter::products()) {
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) weights.push_back(product.weight(dx, dy));
    }
  }
  const Tensor products = at::tensor(weights, at::kDouble).view({-1, area});
  return filters.reshape({-1, area}).matmul(at::linalg_pinv(products)).matmul(products).view_as(filters);
}

/// Projects [..., side, side] onto the filters with the derivative's symmetries and structure.
Tensor symmetrized(StencilKind derivative, Tensor filters) {
  if (derivative == StencilKind::lap && filters.size(-1) == 2 * Prefilter::radius + 3)
    filters = factorable(filters);
  const auto sign = [](Parity parity) { return parity == Parity::odd ? -1 : 1; };
  filters = (filters + sign(parity_x(derivative)) * filters.flip(-1)) / 2;
  filters = (filters + sign(parity_y(derivative)) * filters.flip(-2)) / 2;
  if (derivative == StencilKind::dx) return filters;
  return (filters + (derivative == StencilKind::p ? -1 : 1) * filters.mT()) / 2;
}

/// The derivative of x^i y^j at the origin.
double exact_moment(StencilKind derivative, int i, int j) {
  if (derivative == StencilKind::dx) return i == 1 && j == 0 ? 1 : 0;
  if (derivative == StencilKind::q) return i == 1 && j == 1 ? 2 : 0;
  if (i == 0 && j == 2) return derivative == StencilKind::p ? -2 : 2;
  return i == 2 && j == 0 ? 2 : 0;
}

}  // namespace

StencilFamily::StencilFamily(StencilKind derivative, int radius) : derivative_(derivative), radius_(radius) {
  const int side = 2 * radius + 1;
  const int area = side * side;

  // Linear equations in the filter's weights: it equals its projection, and is exact on low monomials.
  const Tensor unit_filters = at::eye(area, at::kDouble).view({area, side, side});
  std::vector<Tensor> rows{(unit_filters - symmetrized(derivative, unit_filters)).view({area, area})};
  std::vector<double> right_side(area);
  const int exact_below_degree = (derivative == StencilKind::dx ? 1 : 2) + (radius == 1 ? 2 : 4);
  const Tensor scaled_offsets = at::arange(-radius, radius + 1, at::kDouble) / radius;
  for (int j = 0; j < exact_below_degree; ++j) {
    for (int i = 0; i + j < exact_below_degree; ++i) {
      rows.push_back(scaled_offsets.pow(j).outer(scaled_offsets.pow(i)).view({1, area}));
      right_side.push_back(exact_moment(derivative, i, j) / std::pow(radius, i + j));
    }
  }

  const auto [left, singular_values, right] = at::linalg_svd(at::cat(rows), /*full_matrices=*/false);
  const auto rank = (singular_values > 1e-10).sum().item<std::int64_t>();
  const Tensor coordinates =
      (at::tensor(right_side, at::kDouble).matmul(left) / singular_values).slice(0, 0, rank);
  origin_ = symmetrized(derivative, coordinates.matmul(right.slice(0, 0, rank)).view({side, side}));
  directions_ = symmetrized(derivative, right.slice(0, rank).reshape({area - rank, side, side}));
}

Stencil StencilFamily::stencil(const Tensor& weights) const {
  const Tensor filter = origin_ + (weights.view({dimension(), 1, 1}) * directions_).sum(0);
  const Tensor quadrant = symmetrized(derivative_, filter).slice(0, radius_).slice(1, radius_).contiguous();
  const double* values = quadrant.const_data_ptr<double>();
  return {radius_, parity_x(derivative_), parity_y(derivative_), {values, values + quadrant.numel()}};
}

}  // namespace equipde
