// Bounds and masks.
#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "models/constraints/bounds.hpp"
#include "models/constraints/masks.hpp"
#include "tests/models/constraints/trials.hpp"

namespace equipde::constraints {
namespace {

/// Random values, and those of a network that has overflowed.
Tensor raw_outputs(const Trial& trial, std::int64_t count) {
  return at::cat(
      {trial.exactly({0, trial.largest, -trial.largest, INFINITY, -INFINITY}), trial.random({count - 5})});
}

void expect_bounds_hold(const Trial& trial) {
  const Tensor raw = raw_outputs(trial, 200);
  const auto expect_within = [&](const Map& f, double low, double high) {
    const Tensor values = f(raw).to(at::kDouble);
    EXPECT_TRUE(everywhere((values >= low) & (values <= high))) << low << " to " << high;
    EXPECT_TRUE(everywhere(slope(f, raw).isfinite())) << low << " to " << high;
  };
  for (const Ramp ramp : {Ramp::softplus, Ramp::exp}) {
    expect_within([&](const Tensor& v) { return make_positive(v, ramp); }, DBL_MIN, trial.largest);
    expect_within([&](const Tensor& v) { return make_negative(v, ramp); }, -trial.largest, -DBL_MIN);
    // The nearest float32 is above 0.1 and below 0.7.
    for (const double bound : {0.1, 0.7, -trial.scale, trial.scale}) {
      expect_within([&](const Tensor& v) { return at_least(v, bound, ramp); }, bound, trial.largest);
      expect_within([&](const Tensor& v) { return at_most(v, bound, ramp); }, -trial.largest, bound);
    }
  }
  for (const Interval bounds :
       {Interval{0.7, 1.1}, {-trial.scale, -trial.scale / 3}, {-trial.largest, trial.largest}}) {
    expect_within([&](const Tensor& v) { return between(v, bounds); }, bounds.low, bounds.high);
  }
}

void expect_masks_hold(const Trial& trial) {
  constexpr int count = 40;
  const Tensor raw = raw_outputs(trial, count);
  const Tensor known = trial.random({count});
  const auto expect_known = [&](const Tensor& mask) { EXPECT_EQ(gap(masked(raw, mask, known), known), 0); };
  const Tensor zero = at::zeros({count}, trial.options);
  const Interval side{-0.3 * trial.scale, 0.7 * trial.scale};
  const Tensor inside = trial.random({count}) * 0.25;
  for (const double wall : {side.low, side.high}) {
    expect_known(interval_mask(zero + wall, side));
    expect_known(box_mask(at::stack({trial.random({count}), zero + wall}, -1), {{0, 1}, side}));
    expect_known(box_mask(at::stack({zero + wall, inside, inside}, -1), {side, side, side}));
  }
  EXPECT_TRUE(everywhere(box_mask(at::stack({inside, inside.flip(0)}, -1), {side, side}) > 0));
  expect_known(distance_mask({inside, zero, inside.flip(0)}));
  expect_known(distance_mask({zero, zero}));
  EXPECT_TRUE(everywhere(distance_mask({inside, inside.flip(0)}) > 0));
  expect_known(saturating_time_mask(zero, trial.scale));
  EXPECT_TRUE(everywhere(saturating_time_mask(inside.abs(), 2) > 0));

  // Points on a slanted or curved wall are themselves rounded.
  const double size = trial.scale;
  const Tensor along = trial.uniform({count}).to(at::kDouble);
  const Tensor on_segment = (at::stack({along, 0.3 * along}, -1) * size).to(trial.options);
  const Tensor on_circle =
      (at::stack({(3 * along).cos(), (3 * along).sin() + 0.5}, -1) * size).to(trial.options);
  EXPECT_LE(largest_of(segment_distance(on_segment, {-size, -0.3 * size}, {size, 0.3 * size})),
            8 * trial.epsilon * size);
  EXPECT_LE(largest_of(circle_distance(on_circle, {0, size / 2}, size)), 8 * trial.epsilon * size);
}

TEST(Bounds, HoldExactlyWithFiniteGradientsAtEveryMagnitude) { for_each_trial(at::kCPU, expect_bounds_hold); }
TEST(Masks, KeepTheKnownValuesAtEveryMagnitude) { for_each_trial(at::kCPU, expect_masks_hold); }

TEST(GpuBoundsAndMasks, HoldAtEveryMagnitude) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  for_each_trial(at::kCUDA, expect_bounds_hold);
  for_each_trial(at::kCUDA, expect_masks_hold);
}

TEST(Bounds, FollowTheirFormulas) {
  const Tensor v = at::linspace(-50, 50, 401, at::kDouble);
  const Tensor softplus = v.exp().log1p();
  EXPECT_LT(gap(make_positive(v) / softplus, 1), 4 * DBL_EPSILON);
  EXPECT_LT(gap(make_negative(v, Ramp::exp) / v.exp(), -1), 4 * DBL_EPSILON);
  EXPECT_LT(gap(at_least(v, 2) / (2 + softplus), 1), 4 * DBL_EPSILON);
  EXPECT_LT(gap(at_most(v, -2) / (-2 - softplus), 1), 4 * DBL_EPSILON);
  EXPECT_LT(gap(between(v, {-1, 3}), -1 + 4 / (1 + (-v).exp())), 16 * DBL_EPSILON);
  EXPECT_TRUE(everywhere(make_positive(doubles({NAN})).isnan()));
  expect_true_gradient([](const Tensor& x) { return between(at_most(x, 1), {-1, 3}); }, v / 10);

  const Tensor values = doubles({-3, -1, 0, 2});
  EXPECT_EQ(gap(at_least_penalty(values), (9 + 1) / 4.0), 0);
  EXPECT_EQ(gap(at_most_penalty(values), 4 / 4.0), 0);
  EXPECT_EQ(gap(between_penalty(values, {-1, 1}), (4 + 1) / 4.0), 0);
  EXPECT_EQ(gap(between_penalty(values, {-3, 2}), 0), 0);
}

TEST(Masks, FollowTheirFormulas) {
  const Tensor x = at::linspace(0, 1, 9, at::kDouble);
  EXPECT_EQ(gap(interval_mask(x), x * (1 - x)), 0);
  EXPECT_EQ(gap(box_mask(doubles({0.25, 3}), {{0, 1}, {2, 4}}), 0.25 * 0.75 * 0.25), 0);
  EXPECT_LT(gap(saturating_time_mask(x, 3), 1 - (-3 * x).exp()), 2 * DBL_EPSILON);
  const Tensor points = doubles({1, 2, -3, 4, 5, -4}).view({3, 2});
  EXPECT_LT(gap(segment_distance(points, {0, 0}, {2, 0}), doubles({2, 5, 5})), 8 * DBL_EPSILON);
  EXPECT_EQ(gap(circle_distance(points, {1, 2}, 2), doubles({1, 4, 12})), 0);
  EXPECT_LT(gap(distance_mask({doubles({2}), doubles({-3}), doubles({6})}), 1), 4 * DBL_EPSILON);
  EXPECT_EQ(gap(condition_penalty(doubles({1, 4}), 2), 2.5), 0);

  // An equation's residual needs the derivatives on the wall too: here those of 2 + x (1 - x) exp(x).
  const Map u = [](const Tensor& y) { return masked(y.exp(), interval_mask(y), 2); };
  const Map u_x = [&](const Tensor& y) { return slope(u, y); };
  EXPECT_LT(gap(u_x(x), (1 - x - x * x) * x.exp()), 1e-14);
  EXPECT_LT(gap(slope(u_x, x), -x * (3 + x) * x.exp()), 1e-14);

  const Map corner = [](const Tensor& p) {
    return distance_mask({segment_distance(p, {0, 0}, {1, 0}), segment_distance(p, {0, 0}, {0, 1}),
                          circle_distance(p, {0, 0}, 1)});
  };
  at::manual_seed(0);
  expect_true_gradient(corner, 0.7 * at::rand({20, 2}, at::kDouble));
  EXPECT_TRUE(everywhere(slope(corner, doubles({0, 0, 1, 0, 0.5, 0}).view({3, 2})).isfinite()));
}

TEST(BoundsAndMasks, RefuseBadArguments) {
  const Tensor v = at::zeros({4});
  expect_refusal("between: the interval from 1 to 1", [&] { return between(v, {1, 1}); });
  expect_refusal("not empty", [&] { return between_penalty(v, {0, NAN}); });
  expect_refusal("no float32 number", [&] { return between(v, {0.1, 0.1 + 1e-12}); });
  expect_refusal("the bound 1e+300", [&] { return at_most(v, 1e300); });
  expect_refusal("not Long", [&] { return make_positive(v.to(at::kLong)); });
  expect_refusal("[4] of the mask does not fit [4, 1]", [&] { return masked(v.view({4, 1}), v); });
  expect_refusal("the known values", [&] { return masked(v, v, at::zeros({3})); });
  expect_refusal("the known values", [&] { return condition_penalty(v, v.view({4, 1})); });
  expect_refusal("not empty", [&] { return interval_mask(v, {2, 1}); });
  expect_refusal("too narrow for Float", [&] { return interval_mask(v, {1e9, 1e9 + 1}); });
  expect_refusal("[..., 2], not [4]", [&] { return box_mask(v, {{0, 1}, {0, 1}}); });
  expect_refusal("both ends", [&] { return segment_distance(v.view({2, 2}), {1, 1}, {1, 1}); });
  expect_refusal("radius", [&] { return circle_distance(v.view({2, 2}), {1, 1}, 0); });
  expect_refusal("at least one wall", [&] { return distance_mask({}); });
  expect_refusal("rate", [&] { return saturating_time_mask(v, -1); });
}

}  // namespace
}  // namespace equipde::constraints
