#include "models/constraints/integrals.hpp"

#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "models/constraints/masks.hpp"
#include "tests/models/constraints/trials.hpp"

namespace equipde::constraints {
namespace {

/// Expects the sums of `weights` * `fields` over the last two axes to be `totals`, to the rounding of their
/// terms.
void expect_totals(const Trial& trial, const Tensor& fields, const Tensor& weights, const Tensor& totals) {
  ASSERT_TRUE(everywhere(fields.isfinite()));
  const Tensor terms = fields.to(at::kDouble) * weights;
  const Tensor error = terms.sum({-2, -1}) - totals;
  EXPECT_LE(largest_of(error / terms.abs().sum({-2, -1})), 8 * trial.epsilon);
}

void expect_integrals_hold(const Trial& trial) {
  const Tensor weights = (trial.uniform({9, 13}).to(at::kDouble) + 0.8).relu() / 100;  // With holes.
  const Quadrature quadrature(weights);
  const Tensor totals = 2 + trial.uniform({3, 2});
  const Tensor noise = trial.random({3, 2, 9, 13});
  const Tensor x = at::linspace(0, 1, 13, weights.options()).expand({9, 13});
  const Tensor kernels =
      at::stack({at::ones_like(x), x, x * x, 1e-6 * trial.uniform({9, 13}).to(at::kDouble)});
  const Tensor moments = trial.uniform({3, 2, 4});
  const Tensor mask = interval_mask(x);

  for (const Tensor& raw : {noise, noise * 1e-4 + trial.scale, -noise.abs()}) {
    expect_totals(trial, shift_to_integral(raw, quadrature, totals), weights, totals);
    const Tensor rescaled = rescale_to_integral(raw, quadrature, totals);
    expect_totals(trial, rescaled, weights, totals);
    EXPECT_TRUE(everywhere(rescaled >= 0));
    const Tensor density = continuous_softmax(raw, quadrature, totals);
    expect_totals(trial, density, weights, totals);
    EXPECT_TRUE(everywhere(density > 0));

    const Tensor free = IntegralProjection(quadrature, kernels)(raw, moments);
    expect_totals(trial, free.unsqueeze(2), kernels * weights, moments);
    const Tensor pinned = IntegralProjection(quadrature, kernels, mask)(raw, moments);
    expect_totals(trial, pinned.unsqueeze(2), kernels * weights, moments);
    EXPECT_TRUE(everywhere((pinned == raw) | (mask > 0)));
  }

  const Tensor overflowed = noise / 0;
  expect_totals(trial, continuous_softmax(overflowed, quadrature, totals), weights, totals);
  expect_totals(trial, rescale_to_integral(overflowed, quadrature, totals), weights, totals);
  const Map softmax_square = [&](const Tensor& v) { return continuous_softmax(v, quadrature).square(); };
  EXPECT_TRUE(everywhere(slope(softmax_square, noise).isfinite()));
}

TEST(Integrals, HoldToRoundOffAtEveryMagnitude) { for_each_trial(at::kCPU, expect_integrals_hold); }

TEST(GpuIntegrals, HoldToRoundOffAtEveryMagnitude) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  for_each_trial(at::kCUDA, expect_integrals_hold);
}

TEST(Integrals, FollowTheirFormulas) {
  const Quadrature rule = Quadrature::trapezoid({1, 3}, 5);
  const Tensor x = at::linspace(1, 3, 5, at::kDouble);
  EXPECT_EQ(gap(rule.integral(x * x), 8.75), 0);  // 26 / 3, and the rule's error of h^2 / 3.
  EXPECT_LT(gap(Quadrature::cells({3, 4}, 0.25).integral(at::ones({2, 3, 4}, at::kDouble)), 3), 1e-15);
  EXPECT_EQ(gap(shift_to_integral(x, rule, 10), x + 3), 0);
  EXPECT_LT(gap(rescale_to_integral(x - 2, rule, 3), 6 * (x - 2).relu()), 1e-15);
  EXPECT_EQ(gap(rescale_to_integral(-x, rule, 3), 1.5), 0);
  EXPECT_LT(gap(continuous_softmax(x.log(), rule, 3), 0.75 * x), 1e-15);
  EXPECT_EQ(gap(integral_penalty(at::stack({x, 2 * x}), rule, 5), (1 + 9) / 2.0), 0);

  at::manual_seed(0);
  const Tensor raw = at::rand({2, 5}, at::kDouble);
  const IntegralProjection projection(rule, at::stack({at::ones_like(x), x}));
  EXPECT_LT(gap(projection.integrals(x), doubles({4, 8.75})), 1e-14);
  EXPECT_LT(gap(projection.penalty(x, doubles({1, 7.75})), (9 + 1) / 2.0), 1e-14);
  // The nearest field differs from the raw one by a combination of the kernels: here, a straight line.
  EXPECT_LT(largest_of((projection(raw, doubles({1, 2})) - raw).diff(2)), 1e-14);
  EXPECT_LT(gap(IntegralProjection(rule, at::ones({1, 5}))(raw, 7), shift_to_integral(raw, rule, 7)), 1e-14);

  // The totals may come from the field that the network was given.
  for (const auto constrain : {shift_to_integral, rescale_to_integral, continuous_softmax}) {
    expect_true_gradient([&](const Tensor& v) { return constrain(v.sin(), rule, rule.integral(v)); }, raw);
  }
  expect_true_gradient([&](const Tensor& v) { return projection(v.sin(), projection.integrals(v)); }, raw);
}

TEST(Integrals, ProjectionHoldsForNearlyDependentKernels) {
  for_each_trial(at::kCPU, [](const Trial& trial) {
    const Tensor weights = at::ones({1, 64}, at::kDouble) / 64;
    const Tensor x = at::linspace(0, 1, 64, at::kDouble).unsqueeze(0);
    const Tensor kernels = x.pow(at::linspace(0, 9, 10, at::kDouble).view({10, 1, 1}));  // Condition 2e6.
    const Tensor totals = (kernels * weights * x.cos()).sum({1, 2});
    const Tensor field = IntegralProjection(Quadrature(weights), kernels)(trial.random({1, 64}), totals);
    expect_totals(trial, field, kernels * weights, totals);
  });
}

TEST(Integrals, RefuseBadArguments) {
  const Quadrature rule = Quadrature::trapezoid({0, 1}, 3);
  const Tensor x = doubles({0, 0.5, 1});
  expect_refusal("not negative", [&] { return Quadrature(doubles({2, -1})); });
  expect_refusal("not all zero", [&] { return Quadrature::cells({2, 2}, 0); });
  expect_refusal("no cells", [&] { return Quadrature::cells({2, -1}, 1); });
  expect_refusal("not empty", [&] { return Quadrature::trapezoid({1, 1}, 3); });
  expect_refusal("2 points", [&] { return Quadrature::trapezoid({0, 1}, 1); });
  expect_refusal("[..., 3], not [3, 1]", [&] { return shift_to_integral(x.unsqueeze(1), rule, 1); });
  expect_refusal("[3] of the totals does not fit []", [&] { return shift_to_integral(x, rule, x); });
  expect_refusal("negative integral", [&] { return continuous_softmax(x, rule, -1); });
  expect_refusal("[integrals, 3], not [3]", [&] { return IntegralProjection(rule, x); });
  expect_refusal("finite", [&] { return IntegralProjection(rule, (1 / x).unsqueeze(0)); });
  expect_refusal("not negative", [&] { return IntegralProjection(rule, x.unsqueeze(0), -x); });
  expect_refusal("the totals", [&] { return IntegralProjection(rule, x.unsqueeze(0))(x, x); });
  for (const Tensor& kernels : {at::stack({x, 1 - x, x + 0.1}), at::stack({x, 1 - x, x + 0.1}).to(at::kFloat),
                                at::stack({x, 0 * x}), at::stack({x, x * x, x.exp(), x.cos()})}) {
    expect_refusal("depend on each other", [&] { return IntegralProjection(rule, kernels); });
  }
  expect_refusal("depend on each other",
                 [&] { return IntegralProjection(rule, at::stack({x, 1 - x}), interval_mask(x)); });
}

}  // namespace
}  // namespace equipde::constraints
