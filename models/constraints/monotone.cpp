#include "models/constraints/monotone.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>

#include "models/constraints/checks.hpp"

namespace equipde::constraints {
namespace {

using at::Tensor;
using namespace detail;

double sign_of(Trend trend, std::string_view where) {
  require(trend != Trend::free, where, "the trend must be rising or falling");
  return static_cast<double>(trend);
}

/// Removes what rounding has added beyond `limit`, and leaves the gradient as it is.
Tensor capped(const Tensor& values, const Tensor& limit) {
  return values.detach().clamp_max(limit.detach()) + (values - values.detach());
}

/// The integral up to `x` [rows, points, 1] of the linear interpolant of `rates` [rows, knots, outputs].
/// Each operation is monotone in x after rounding too, so the result never falls, even by one bit.
Tensor running_integral(const Tensor& rates, const Tensor& x, Interval range, std::string_view where) {
  const std::int64_t cells = rates.size(1) - 1;
  const double width = width_of(range, x, where) / cells;
  const Tensor gains = (rates.slice(1, 0, -1) / 2 + rates.slice(1, 1) / 2) * width;
  // A parallel scan may round a later sum below an earlier one.
  const Tensor sums = std::get<0>(gains.cumsum(1).cummax(1));
  const Tensor at_knots = at::cat({at::zeros_like(sums.slice(1, 0, 1)), sums}, 1);

  const Tensor inside = x.clamp(range.low, range.high);
  const Tensor position = (inside - range.low) / width;
  const Tensor cell = position.detach().to(at::kLong).clamp(0, cells - 1);
  const Tensor left = cell.expand({-1, -1, rates.size(2)});
  const Tensor right = left + 1;
  const Tensor part = capped(position - cell, at::scalar_tensor(1, x.options()));
  const Tensor gain =
      rates.gather(1, left) * ((1 - (1 - part).square()) / 2) + rates.gather(1, right) * (part.square() / 2);
  const Tensor within =
      capped(finite(at_knots.gather(1, left) + gain * width, where), at_knots.gather(1, right));

  const Tensor beyond = x - inside;
  return within + beyond * at::where(beyond < 0, rates.slice(1, 0, 1), rates.slice(1, -1));
}

}  // namespace

Tensor integrate_rate(const Map& raw_rate, const Map& start, const Tensor& inputs,
                      const RateIntegral& options) {
  constexpr std::string_view where = "integrate_rate";
  const auto& [trend, input, range, knots, ramp] = options;
  const double sign = sign_of(trend, where);
  check_interval(range, where);
  require(knots >= 2, where, "needs at least 2 knots, not {}", knots);
  require(inputs.dim() == 2 && inputs.numel() > 0, where,
          "the inputs must have the shape [batch, inputs], not [{}]", listed(inputs.sizes()));
  const std::int64_t batch = inputs.size(0);
  const std::int64_t columns = inputs.size(1);
  require(input >= 0 && input < columns, where, "there is no input {} among {}", input, columns);
  const Tensor x = finite(inputs.select(1, input), where);

  // Without other inputs, one set of knots serves the whole batch.
  const std::int64_t rows = columns == 1 ? 1 : batch;
  const Tensor samples = inputs.slice(0, 0, rows).unsqueeze(1).repeat({1, knots, 1});
  samples.select(2, input).copy_(at::linspace(range.low, range.high, knots, inputs.options()));
  const Tensor raw = raw_rate(samples.flatten(0, 1));
  require(raw.dim() == 2 && raw.size(0) == rows * knots, where,
          "the rate must have the shape [{}, outputs], not [{}]", rows * knots, listed(raw.sizes()));
  const Tensor first = start(samples.select(1, 0));
  check_fits(first, "the start", {rows, raw.size(1)}, where);

  const Tensor rates = make_positive(raw, ramp).unflatten(0, {rows, knots});
  const Tensor integral = running_integral(rates, x.reshape({rows, -1, 1}), range, where).flatten(0, 1);
  return finite(finite(first, where) + sign * integral, where);
}

MonotoneNetwork::MonotoneNetwork(const std::vector<Trend>& trends, const std::vector<std::int64_t>& widths) {
  require(!trends.empty(), "MonotoneNetwork", "needs at least one input");
  require(!widths.empty() && std::ranges::min(widths) > 0, "MonotoneNetwork",
          "needs one or more positive widths, not [{}]", listed(widths));
  std::vector<float> signs(trends.size());
  std::ranges::transform(trends, signs.begin(), [](Trend trend) { return static_cast<float>(trend); });
  signs_ = register_buffer("signs", at::tensor(signs));

  std::int64_t fan_in = std::ssize(trends);
  for (const std::int64_t width : widths) {
    // Weights of one sign do not cancel, so they start near 1 / fan_in rather than its square root.
    Tensor raw = at::empty({width, fan_in}).uniform_(-1, 1);
    const Tensor signed_raw = raw - std::log(fan_in);
    raw = biases_.empty() ? at::where(signs_ == 0, raw, signed_raw) : signed_raw;
    const std::string layer = std::to_string(biases_.size());
    raw_weights_.push_back(register_parameter("raw_weight" + layer, raw));
    biases_.push_back(register_parameter("bias" + layer, at::empty({width}).uniform_(-1, 1)));
    fan_in = width;
  }
}

Tensor MonotoneNetwork::forward(const Tensor& inputs) const {
  constexpr std::string_view where = "MonotoneNetwork";
  require(inputs.dim() > 0 && inputs.size(-1) == signs_.size(0), where,
          "the inputs must have the shape [..., {}], not [{}]", signs_.size(0), listed(inputs.sizes()));
  Tensor values = inputs;
  for (std::size_t layer = 0; layer < biases_.size(); ++layer) {
    const Tensor& raw = raw_weights_[layer];
    const Tensor weights =
        layer == 0 ? at::where(signs_ == 0, raw, signs_ * make_positive(raw)) : make_positive(raw);
    // No sum of products within this limit overflows, so infinities of both signs never meet.
    const double limit = std::sqrt(precision_of(inputs, where).largest / (2.0 * raw.size(1)));
    values = at::linear(layer == 0 ? values.clamp(-limit, limit) : values.tanh(),
                        weights.clamp(-limit, limit), biases_[layer]);
  }
  return finite(values, where);
}

Tensor monotone_penalty(const Tensor& at_lower, const Tensor& at_higher, Trend trend) {
  constexpr std::string_view where = "monotone_penalty";
  require(at_lower.sizes() == at_higher.sizes(), where, "the shapes [{}] and [{}] differ",
          listed(at_lower.sizes()), listed(at_higher.sizes()));
  return at_least_penalty(sign_of(trend, where) * (at_higher - at_lower));
}

}  // namespace equipde::constraints
