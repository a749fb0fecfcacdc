// Prescribed integrals. Fields have the shape [..., points...]: a quadrature covers their last axes, and each
// index before those, such as [batch, channel], is a field with a total of its own.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "models/constraints/arguments.hpp"

namespace equipde::constraints {

/// A weighted sum that stands for the integral. The hard forms are exact for this sum.
class Quadrature {
 public:
  /// `weights` [points...] are not negative; zero leaves a point out of the domain. They are copied to a
  /// field's device at each use, so make them there.
  explicit Quadrature(const at::Tensor& weights);

  /// For equally spaced points that include both ends.
  [[nodiscard]] static Quadrature trapezoid(Interval interval, std::int64_t points,
                                            at::Device device = at::kCPU);

  /// For a grid of equal cells, such as `cells({ny, nx}, h * h)`.
  [[nodiscard]] static Quadrature cells(at::IntArrayRef shape, double cell_volume,
                                        at::Device device = at::kCPU);

  /// From [..., points...] to [...].
  [[nodiscard]] at::Tensor integral(const at::Tensor& field) const { return mean(field).mul(volume_); }
  [[nodiscard]] at::Tensor mean(const at::Tensor& field) const;

  [[nodiscard]] double volume() const { return volume_; }

  /// The weights divided by their sum, in float64.
  [[nodiscard]] const at::Tensor& shares() const { return shares_; }

 private:
  at::Tensor shares_;
  double volume_ = 0;
};

/// Adds the constant that makes the integral `total` [...]. No smaller change does so, in the L2 norm.
[[nodiscard]] at::Tensor shift_to_integral(const at::Tensor& raw, const Quadrature& quadrature,
                                           const Target& total);

/// Scales max(raw, 0) to the integral `total` >= 0, which keeps its zeros. If all are zero, the result is
/// uniform.
[[nodiscard]] at::Tensor rescale_to_integral(const at::Tensor& raw, const Quadrature& quadrature,
                                             const Target& total);

/// total exp(raw) / integral(exp(raw)): above zero everywhere, with the integral `total` >= 0. Here and
/// in rescaling, points outside the domain are capped at the largest value inside it.
[[nodiscard]] at::Tensor continuous_softmax(const at::Tensor& raw, const Quadrature& quadrature,
                                            const Target& total = 1.0);

/// The soft form: the mean over the fields of (integral - total)^2.
[[nodiscard]] at::Tensor integral_penalty(const at::Tensor& field, const Quadrature& quadrature,
                                          const Target& total);

/// Prescribes several integrals of kernel * field at once, such as the mass (1) and its moments (x, y).
class IntegralProjection {
 public:
  /// `kernels` [integrals, points...] are linearly independent. A `mask` [points...], not negative, scales
  /// the correction: where it is zero the field stays as it is, so a boundary condition survives.
  IntegralProjection(const Quadrature& quadrature, const at::Tensor& kernels, const at::Tensor& mask = {});

  /// The field nearest to `raw` whose integrals are `totals` [..., integrals], in the L2 norm with the
  /// weight 1 / mask.
  [[nodiscard]] at::Tensor operator()(const at::Tensor& raw, const Target& totals) const;

  /// From [..., points...] to [..., integrals].
  [[nodiscard]] at::Tensor integrals(const at::Tensor& field) const;

  /// The soft form: the mean of (integrals - totals)^2.
  [[nodiscard]] at::Tensor penalty(const at::Tensor& field, const Target& totals) const;

 private:
  /// [..., points] in float64.
  [[nodiscard]] at::Tensor flattened(const at::Tensor& field) const;

  std::vector<std::int64_t> shape_;
  at::Tensor units_;        ///< [integrals]: integrals = (field @ measures_) * units_.
  at::Tensor measures_;     ///< [points, integrals], too small for their sums to overflow.
  at::Tensor corrections_;  ///< [integrals, points], with corrections_ @ measures_ = identity.
};

}  // namespace equipde::constraints
