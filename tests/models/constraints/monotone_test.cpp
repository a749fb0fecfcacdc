#include "models/constraints/monotone.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "tests/models/constraints/trials.hpp"

namespace equipde::constraints {
namespace {

const Map zero_start = [](const Tensor& inputs) { return at::zeros({1}, inputs.options()); };

/// Rising values: random ones, the extremes, and the knots with their neighbouring numbers.
Tensor rising_inputs(const Trial& trial, const RateIntegral& options) {
  const Tensor knots = at::linspace(options.range.low, options.range.high, options.knots, trial.options);
  const Tensor x = at::cat({trial.random({100}), trial.uniform({300}, 2), knots, knots.nextafter(knots - 1),
                            knots.nextafter(knots + 1), trial.exactly({-trial.largest, trial.largest})});
  return std::get<0>(x.sort());
}

void expect_monotone(const Tensor& values, Trend trend, double tolerance) {
  EXPECT_TRUE(everywhere(values.isfinite()));
  EXPECT_GE((values.diff(1, 0) * static_cast<int>(trend)).min().item<double>(), -tolerance);
}

void expect_integrals_monotone(const Trial& trial) {
  for (const Trend trend : {Trend::rising, Trend::falling}) {
    for (const Ramp ramp : {Ramp::exp, Ramp::softplus}) {
      RateIntegral options{.trend = trend, .range = {-0.7, 1.9}, .knots = 24, .ramp = ramp};
      const Tensor x = rising_inputs(trial, options);
      // Any network comes down to its values at the knots.
      const Tensor raw = trial.random({options.knots, 3});
      const Tensor first = trial.random({3});
      const Map start = [&](const Tensor&) { return first.alias(); };
      expect_monotone(
          integrate_rate([&](const Tensor&) { return raw.alias(); }, start, x.unsqueeze(1), options), trend,
          0);

      options.input = 1;
      const Tensor inputs = at::stack({trial.uniform({1}).expand_as(x), x}, 1);
      const Map coupled = [&](const Tensor& p) { return raw.repeat({x.size(0), 1}) * p.slice(1, 0, 1); };
      expect_monotone(integrate_rate(coupled, start, inputs, options), trend, 0);
    }
  }
}

void expect_networks_monotone(const Trial& trial) {
  const std::vector trends{Trend::rising, Trend::free, Trend::falling};
  MonotoneNetwork network(trends, {7, 5, 2});
  network.to(trial.options.device(), trial.options.dtype().toScalarType());
  for (const Tensor& parameter : network.parameters())
    parameter.detach().copy_(trial.random(parameter.sizes()));
  // The last layer's inputs are at most 1, so this bounds its output.
  const auto named = network.named_parameters();
  const double weight = std::min(largest_of(make_positive(named["raw_weight2"])), std::sqrt(trial.largest));
  const double reach = 5 * weight + largest_of(named["bias2"]);

  const Tensor x = rising_inputs(trial, {});
  for (const int input : {0, 2}) {
    for (const Tensor& others : {trial.uniform({1, 3}), trial.random({1, 3})}) {
      const Tensor inputs = others.repeat({x.size(0), 1});
      inputs.select(1, input).copy_(x);
      expect_monotone(network.forward(inputs), trends[input], 8 * trial.epsilon * reach);
    }
  }
}

TEST(RateIntegral, NeverTurnsBackAtAnyMagnitude) { for_each_trial(at::kCPU, expect_integrals_monotone); }
TEST(MonotoneNetwork, NeverTurnsBackAtAnyMagnitude) { for_each_trial(at::kCPU, expect_networks_monotone); }

TEST(GpuMonotone, NeverTurnsBackAtAnyMagnitude) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  for_each_trial(at::kCUDA, expect_integrals_monotone);
  for_each_trial(at::kCUDA, expect_networks_monotone);
}

TEST(RateIntegral, MatchesClosedForms) {
  at::manual_seed(0);
  const Tensor x = at::linspace(0, 1, 41, at::kDouble).unsqueeze(1);
  const auto integral_of_exp = [](const Tensor& points, int knots) {
    return integrate_rate([](const Tensor& t) { return t; }, zero_start, points, {.knots = knots});
  };
  // The trapezoid rule's leading error is h^2 / 12 times the change in the rate's slope.
  for (const int cells : {8, 64}) {
    EXPECT_NEAR(gap(integral_of_exp(x, cells + 1), x.expm1()) * 12 * cells * cells, std::expm1(1), 1e-3);
  }
  const Map f = [&](const Tensor& points) { return integral_of_exp(points, 41); };
  EXPECT_LT(gap(slope(f, x), x.exp()), 1e-14);
  EXPECT_LT(gap(f(x - 1), x - 1), 1e-15);
  EXPECT_LT(gap(f(x + 1), f(x)[-1] + std::exp(1) * x), 1e-14);
  EXPECT_EQ(gap(f(x.slice(0, 7, 8)), f(x)[7]), 0);

  // f(s, t) = sin(5 s) - the integral from 1 to t of (s + t), which is exact for a linear rate.
  const Map falling = [](const Tensor& inputs) {
    return integrate_rate([](const Tensor& p) { return p.sum(1, true).log(); },
                          [](const Tensor& p) { return (5 * p.prod(1, true)).sin(); }, inputs,
                          {.trend = Trend::falling, .input = 1, .range = {1, 2}, .knots = 4});
  };
  const Tensor s = at::rand({41, 1}, at::kDouble);
  const Tensor t = 1 + at::rand({41, 1}, at::kDouble);
  EXPECT_LT(gap(falling(at::cat({s, t}, 1)), (5 * s).sin() - s * (t - 1) - (t * t - 1) / 2), 1e-14);
  expect_true_gradient(falling, at::cat({s, t}, 1));
}

TEST(MonotoneNetwork, RestrictsOnlyTheChosenInputs) {
  at::manual_seed(0);
  int rises = 0;
  constexpr int networks = 20;
  for (int n = 0; n < networks; ++n) {
    const MonotoneNetwork network({Trend::rising, Trend::free, Trend::falling}, {8, 8, 1});
    const Tensor slopes = slope([&](const Tensor& x) { return network.forward(x); }, at::rand({3}));
    EXPECT_GT(slopes[0].item<double>(), 0);
    EXPECT_LT(slopes[2].item<double>(), 0);
    rises += slopes[1].item<double>() > 0;
  }
  EXPECT_THAT(rises, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(networks)));
}

TEST(Monotone, PenalizesStepsAgainstTheTrendAndRefusesBadArguments) {
  const Tensor a = doubles({0, 5, 1, 1});
  const Tensor b = doubles({2, 2, 1, 0});
  EXPECT_EQ(gap(monotone_penalty(a, b), (9 + 1) / 4.0), 0);
  EXPECT_EQ(gap(monotone_penalty(a, b, Trend::falling), 4 / 4.0), 0);

  const Map same = [](const Tensor& t) { return t; };
  const Tensor x = a.unsqueeze(1);
  expect_refusal("[4] and [4, 1] differ", [&] { return monotone_penalty(a, x); });
  expect_refusal("rising or falling", [&] { return integrate_rate(same, same, x, {.trend = Trend::free}); });
  expect_refusal("not empty", [&] { return integrate_rate(same, same, x, {.range = {1, 0}}); });
  expect_refusal("too wide", [&] { return integrate_rate(same, same, x, {.range = {-DBL_MAX, DBL_MAX}}); });
  expect_refusal("2 knots", [&] { return integrate_rate(same, same, x, {.knots = 1}); });
  expect_refusal("no input 1", [&] { return integrate_rate(same, same, x, {.input = 1}); });
  expect_refusal("[batch, inputs], not [4]", [&] { return integrate_rate(same, same, a); });
  expect_refusal("[65, outputs]", [&] { return integrate_rate(zero_start, same, x); });
  expect_refusal("positive widths", [&] { return MonotoneNetwork({Trend::rising}, {4, 0}); });
  expect_refusal("[..., 1], not [4]", [&] { return MonotoneNetwork({Trend::rising}, {1}).forward(a); });
}

}  // namespace
}  // namespace equipde::constraints
