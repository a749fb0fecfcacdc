// Signs and bounds, element by element. The hard forms give finite numbers for every input but NaN.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "models/constraints/arguments.hpp"

namespace equipde::constraints {

/// A rising map from the reals onto the positive numbers.
enum class Ramp : std::uint8_t { softplus, exp };

/// ramp(raw), which stays above zero where the ramp underflows.
[[nodiscard]] at::Tensor make_positive(const at::Tensor& raw, Ramp ramp = Ramp::softplus);

/// -ramp(raw).
[[nodiscard]] at::Tensor make_negative(const at::Tensor& raw, Ramp ramp = Ramp::softplus);

/// low + ramp(raw). Here and below, a bound that float32 cannot hold is rounded inwards.
[[nodiscard]] at::Tensor at_least(const at::Tensor& raw, double low, Ramp ramp = Ramp::softplus);

/// high - ramp(raw).
[[nodiscard]] at::Tensor at_most(const at::Tensor& raw, double high, Ramp ramp = Ramp::softplus);

/// low + (high - low) sigmoid(raw).
[[nodiscard]] at::Tensor between(const at::Tensor& raw, Interval bounds);

/// The mean of max(0, low - values)^2: the soft form of `at_least`, and by default of `make_positive`.
[[nodiscard]] at::Tensor at_least_penalty(const at::Tensor& values, double low = 0);

/// The mean of max(0, values - high)^2: the soft form of `at_most`, and by default of `make_negative`.
[[nodiscard]] at::Tensor at_most_penalty(const at::Tensor& values, double high = 0);

/// The sum of both penalties.
[[nodiscard]] at::Tensor between_penalty(const at::Tensor& values, Interval bounds);

}  // namespace equipde::constraints
