// Functions that only rise, or only fall, in some of their inputs.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch/nn/module.h>

#include <cstdint>
#include <vector>

#include "models/constraints/arguments.hpp"
#include "models/constraints/bounds.hpp"

namespace equipde::constraints {

/// The sign of a slope.
enum class Trend : std::int8_t { falling = -1, free = 0, rising = 1 };

struct RateIntegral {
  Trend trend = Trend::rising;
  int input = 0;   ///< The column of the inputs in which the result is monotone.
  Interval range;  ///< Where the rate may vary. Outside, it keeps its value at the nearer end.
  int knots = 65;  ///< Equally spaced over the range, both ends included.
  Ramp ramp = Ramp::exp;
};

/// f(x) = start(low) +- the integral of ramp(raw_rate) from low to x, with the other inputs held fixed.
/// The networks, like the result, map [batch, inputs] to [batch, outputs].
///
/// The rate is sampled at the knots, and its linear interpolant is integrated exactly. So f has a continuous
/// slope and is monotone between any two points, which a rule whose nodes move with x would not be.
[[nodiscard]] at::Tensor integrate_rate(const Map& raw_rate, const Map& start, const at::Tensor& inputs,
                                        const RateIntegral& options = {});

/// A tanh perceptron whose weights have a fixed sign on every path from a rising or falling input.
class MonotoneNetwork : public torch::nn::Module {
 public:
  /// One trend for each input, and one width for each layer, of which the last is the output.
  MonotoneNetwork(const std::vector<Trend>& trends, const std::vector<std::int64_t>& widths);

  /// From [..., inputs] to [..., outputs].
  [[nodiscard]] at::Tensor forward(const at::Tensor& inputs) const;

 private:
  at::Tensor signs_;
  std::vector<at::Tensor> raw_weights_;
  std::vector<at::Tensor> biases_;
};

/// The soft form, for values at pairs of inputs x1 <= x2: the mean square of the steps against the trend.
[[nodiscard]] at::Tensor monotone_penalty(const at::Tensor& at_lower, const at::Tensor& at_higher,
                                          Trend trend = Trend::rising);

}  // namespace equipde::constraints
