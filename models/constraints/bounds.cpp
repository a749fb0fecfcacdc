#include "models/constraints/bounds.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/softplus.h>

#include "models/constraints/checks.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using namespace detail;

/// Beyond this, softplus(x) rounds to x in float64. LibTorch's default of 20 leaves a step down of 2e-9.
constexpr double softplus_threshold = 40;

void check_bound(double bound, const Tensor& values, std::string_view where) {
  require(std::abs(bound) <= precision_of(values, where).largest, where,
          "the bound {} is not a finite number in the values' precision", bound);
}

/// The least number in the precision of `values` that is not below `bound`.
double rounded_up(double bound, const Tensor& values) {
  const auto nearest = static_cast<float>(bound);
  if (values.scalar_type() == at::kDouble) return bound;
  return nearest >= bound ? nearest : std::nextafter(nearest, std::numeric_limits<float>::max());
}

}  // namespace

Tensor make_positive(const Tensor& raw, Ramp ramp) {
  const Precision precision = precision_of(raw, "make_positive");
  // Capping the exponent, and not only the result, keeps 0 * infinity out of the gradient.
  const Tensor ramped = ramp == Ramp::exp ? raw.clamp_max(std::floor(std::log(precision.largest))).exp()
                                          : at::softplus(raw, 1, softplus_threshold);
  return ramped.clamp(precision.smallest, precision.largest);
}

Tensor make_negative(const Tensor& raw, Ramp ramp) { return -make_positive(raw, ramp); }

Tensor at_least(const Tensor& raw, double low, Ramp ramp) {
  check_bound(low, raw, "at_least");
  return finite(make_positive(raw, ramp) + rounded_up(low, raw), "at_least");
}

Tensor at_most(const Tensor& raw, double high, Ramp ramp) {
  check_bound(high, raw, "at_most");
  return -at_least(raw, -high, ramp);
}

Tensor between(const Tensor& raw, Interval bounds) {
  check_interval(bounds, "between");
  check_bound(bounds.low, raw, "between");
  check_bound(bounds.high, raw, "between");
  const double low = rounded_up(bounds.low, raw);
  const double high = -rounded_up(-bounds.high, raw);
  require(low <= high, "between", "no float32 number lies between {} and {}", bounds.low, bounds.high);
  // This form needs no high - low, which may overflow, and is as accurate near one bound as near the other.
  return (low * (-raw).sigmoid() + high * raw.sigmoid()).clamp(low, high);
}

Tensor at_least_penalty(const Tensor& values, double low) {
  check_bound(low, values, "at_least_penalty");
  return (low - values).relu().square().mean();
}

Tensor at_most_penalty(const Tensor& values, double high) {
  check_bound(high, values, "at_most_penalty");
  return at_least_penalty(-values, -high);
}

Tensor between_penalty(const Tensor& values, Interval bounds) {
  check_interval(bounds, "between_penalty");
  return at_least_penalty(values, bounds.low) + at_most_penalty(values, bounds.high);
}

}  // namespace equipde::constraints
