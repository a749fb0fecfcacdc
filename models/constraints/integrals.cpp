#include "models/constraints/integrals.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/ones_like.h>

#include <algorithm>
#include <numeric>

#include "models/constraints/bounds.hpp"
#include "models/constraints/checks.hpp"
#include "models/constraints/masks.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using namespace detail;

bool all_finite(const Tensor& values) { return values.isfinite().all().item<bool>(); }
bool any_negative(const Tensor& values) { return (values < 0).any().item<bool>(); }

/// The axes of `field` that hold its points.
at::DimVector point_axes(const Tensor& field, at::IntArrayRef points, std::string_view where) {
  const auto first = field.dim() - std::ssize(points);
  require(first >= 0 && field.sizes().slice(first) == points, where,
          "the field must have the quadrature's shape [..., {}], not [{}]", listed(points),
          listed(field.sizes()));
  require(field.is_floating_point(), where, "needs real numbers, not {}", c10::toString(field.scalar_type()));
  at::DimVector axes(points.size());
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// Reduces fields to one number each, in a shape that broadcasts against them.
class PerField {
 public:
  PerField(const Tensor& field, const Quadrature& quadrature, std::string_view where)
      : axes_(point_axes(field, quadrature.shares().sizes(), where)),
        fields_(field.sizes().slice(0, axes_.front())),
        shares_(quadrature.shares().to(field.options())),
        volume_(quadrature.volume()),
        where_(where) {}

  [[nodiscard]] Tensor mean(const Tensor& field) const { return (field * shares_).sum(axes_, true); }

  /// The largest value inside the domain, as a constant.
  [[nodiscard]] Tensor peak(const Tensor& field) const {
    return field.detach()
        .masked_fill(shares_ == 0, -std::numeric_limits<double>::infinity())
        .amax(axes_, true);
  }

  [[nodiscard]] Tensor mean_for(const Target& total) const {
    Tensor totals = total.like(shares_);
    check_fits(totals, "the totals", fields_, where_);
    for (std::size_t n = 0; n < axes_.size(); ++n) totals = totals.unsqueeze(-1);
    return totals / volume_;
  }

  /// `profile` is between 0 and 1, and reaches 1 inside the domain.
  [[nodiscard]] Tensor scaled(const Tensor& profile, const Target& total) const {
    const Tensor wanted = mean_for(total);
    require(!any_negative(wanted), where_, "a field without negative values cannot have a negative integral");
    return finite(profile / mean(profile) * wanted, where_);
  }

 private:
  at::DimVector axes_;
  at::DimVector fields_;
  Tensor shares_;
  double volume_;
  std::string_view where_;
};

}  // namespace

Quadrature::Quadrature(const Tensor& weights) {
  require(weights.dim() > 0, "Quadrature", "the weights need at least one axis");
  const Tensor exact = weights.detach().to(at::kDouble);
  volume_ = exact.sum().item<double>();
  require(std::isfinite(volume_) && volume_ > 0 && !any_negative(exact), "Quadrature",
          "the weights must be finite, not negative, and not all zero");
  shares_ = exact / volume_;
}

Quadrature Quadrature::trapezoid(Interval interval, std::int64_t points, at::Device device) {
  check_interval(interval, "Quadrature");
  require(points >= 2, "Quadrature", "the trapezoid rule needs at least 2 points, not {}", points);
  const Tensor weights = at::full({points}, (interval.high - interval.low) / (points - 1), at::kDouble);
  weights[0].div_(2);
  weights[-1].div_(2);
  return Quadrature(weights.to(device));
}

Quadrature Quadrature::cells(at::IntArrayRef shape, double cell_volume, at::Device device) {
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size > 0; }), "Quadrature",
          "the grid [{}] has no cells", listed(shape));
  return Quadrature(at::full(shape, cell_volume, at::device(device).dtype(at::kDouble)));
}

Tensor Quadrature::mean(const Tensor& field) const {
  const at::DimVector axes = point_axes(field, shares_.sizes(), "Quadrature");
  return (field * shares_.to(field.options())).sum(axes);
}

Tensor shift_to_integral(const Tensor& raw, const Quadrature& quadrature, const Target& total) {
  const PerField each(raw, quadrature, "shift_to_integral");
  // The second mean removes what rounding left of the first, which may dwarf the total.
  const Tensor centred = raw - each.mean(raw);
  return centred - each.mean(centred) + each.mean_for(total);
}

Tensor rescale_to_integral(const Tensor& raw, const Quadrature& quadrature, const Target& total) {
  constexpr std::string_view where = "rescale_to_integral";
  const PerField each(raw, quadrature, where);
  const Tensor values = raw.clamp(0, precision_of(raw, where).largest);
  const Tensor peak = each.peak(values);
  const Tensor empty = peak == 0;
  return each.scaled((values / peak.masked_fill(empty, 1)).clamp_max(1).masked_fill(empty, 1), total);
}

Tensor continuous_softmax(const Tensor& raw, const Quadrature& quadrature, const Target& total) {
  constexpr std::string_view where = "continuous_softmax";
  const PerField each(raw, quadrature, where);
  const Tensor exponent = finite(raw, where);
  return each.scaled(make_positive((exponent - each.peak(exponent)).clamp_max(0), Ramp::exp), total)
      .clamp_min(precision_of(raw, where).smallest);
}

Tensor integral_penalty(const Tensor& field, const Quadrature& quadrature, const Target& total) {
  const PerField each(field, quadrature, "integral_penalty");
  return ((each.mean(field) - each.mean_for(total)) * quadrature.volume()).square().mean();
}

IntegralProjection::IntegralProjection(const Quadrature& quadrature, const Tensor& kernels,
                                       const Tensor& mask)
    : shape_(quadrature.shares().sizes().vec()) {
  constexpr std::string_view where = "IntegralProjection";
  require(kernels.dim() > 0 && kernels.size(0) > 0 && kernels.sizes().slice(1) == shape_, where,
          "the kernels must have the shape [integrals, {}], not [{}]", listed(shape_),
          listed(kernels.sizes()));
  require(all_finite(kernels), where, "the kernels must be finite");
  const Tensor shares = quadrature.shares().flatten();
  Tensor freedom = at::ones_like(shares);
  if (mask.defined()) {
    check_fits(mask, "the mask", shape_, where);
    require(all_finite(mask) && !any_negative(mask), where, "the mask must be finite and not negative");
    freedom = mask.detach().to(shares.options()).expand(shape_).flatten();
  }

  // Rows of unit length make the test of independence blind to each kernel's units.
  const Tensor rows = kernels.detach().to(shares.options()).flatten(1);
  const Tensor weighted = rows * (shares * freedom).sqrt();
  const Tensor lengths = length(weighted, where).clamp_min(std::numeric_limits<double>::min()).unsqueeze(1);
  const auto [left, singular, right] = at::linalg_svd(weighted / lengths, /*full_matrices=*/false);
  require(singular.size(0) == rows.size(0) &&
              singular[-1].item<double>() > std::sqrt(precision_of(kernels, where).epsilon),
          where, "the integrals depend on each other where the field may change; remove one of the kernels");

  const Tensor sizes = (rows.abs() * shares).sum(1, /*keepdim=*/true);
  const Tensor whitening = left / singular;
  const Tensor orthonormal = whitening.t().matmul(rows / lengths);
  units_ = sizes.squeeze(1) * quadrature.volume();
  measures_ = (rows * shares / sizes).t();
  corrections_ = whitening.matmul(orthonormal) * (sizes / lengths) * freedom;
}

Tensor IntegralProjection::flattened(const Tensor& field) const {
  return field.flatten(point_axes(field, shape_, "IntegralProjection").front()).to(at::kDouble);
}

Tensor IntegralProjection::operator()(const Tensor& raw, const Target& totals) const {
  Tensor field = flattened(raw);
  const Tensor wanted = totals.like(field);
  at::DimVector totals_shape(field.sizes());
  totals_shape.back() = units_.size(0);
  check_fits(wanted, "the totals", totals_shape, "IntegralProjection");
  const Tensor goal = wanted / units_.to(field.device());
  const Tensor measures = measures_.to(field.device());
  const Tensor corrections = corrections_.to(field.device());
  // The second pass removes the rounding of the first, which grows as the kernels approach dependence.
  for (int pass = 0; pass < 2; ++pass) {
    const Tensor missing = goal - field.matmul(measures);
    const Tensor scale = missing.detach().abs().amax(-1, /*keepdim=*/true).clamp_min(1);  // Against overflow.
    field = field + (missing / scale).matmul(corrections) * scale;
  }
  return field.reshape(raw.sizes()).to(raw.scalar_type());
}

Tensor IntegralProjection::integrals(const Tensor& field) const {
  return (flattened(field).matmul(measures_.to(field.device())) * units_.to(field.device()))
      .to(field.scalar_type());
}

Tensor IntegralProjection::penalty(const Tensor& field, const Target& totals) const {
  return condition_penalty(integrals(field), totals);
}

}  // namespace equipde::constraints
