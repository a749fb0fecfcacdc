#include "models/constraints/symmetry.hpp"

#include <ATen/ops/linspace.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <numbers>

#include "models/constraints/integrals.hpp"
#include "models/constraints/masks.hpp"
#include "tests/models/constraints/trials.hpp"

namespace equipde::constraints {
namespace {

const Map keep = [](const Tensor& values) { return values; };

/// Turns vectors [..., 2].
Map turn(double angle) {
  const Tensor matrix =
      doubles({std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle)}).view({2, 2});
  return [matrix](const Tensor& vectors) { return vectors.matmul(matrix.to(vectors.options())); };
}

/// The permutations of three inputs, of which the odd ones change the output's sign.
Symmetry permutations() {
  std::vector<Transformation> elements;
  std::vector<std::int64_t> p{0, 1, 2};
  do {
    const double sign = (p[1] - p[0]) * (p[2] - p[0]) * (p[2] - p[1]) / 2.0;
    elements.push_back(
        {[order = at::tensor(p)](const Tensor& x) { return x.index_select(-1, order.to(x.device())); },
         [sign](const Tensor& y) { return sign * y; }});
  } while (std::ranges::next_permutation(p).found);
  return {elements, at::zeros({3}), at::zeros({3})};
}

/// A dense network without any symmetry, whose outputs are at most `size` and have its inputs' shape.
Map random_network(const Trial& trial, std::int64_t count, double size) {
  const Tensor first = trial.uniform({count, 8}, 1.0 / count);
  const Tensor bias = trial.uniform({8});
  const Tensor second = trial.uniform({8, count}, size / 8);
  return [=](const Tensor& x) {
    return (x.flatten().matmul(first) + bias).sin().matmul(second).view(x.sizes());
  };
}

void expect_symmetries_hold(at::Device device) {
  const std::vector<std::pair<Symmetry, std::vector<std::int64_t>>> cases{
      {Symmetry::mirror(), {2, 7}},
      {Symmetry::quarter_turns(), {2, 1, 3, 5}},
      {Symmetry::quarter_turns_and_mirrors(), {1, 2, 4, 4}},
      {permutations(), {4, 3}}};
  for_each_trial(device, [&](const Trial& trial) {
    for (const auto& [symmetry, shape] : cases) {
      const Tensor input = trial.random(shape);
      const double size = 15 * trial.scale;
      const Map network = random_network(trial, input.numel(), size);
      const Map flat = [&](const Tensor& x) { return network(x).flatten(); };
      const Map equivariant = symmetrized(network, symmetry);
      const Map mean = mean_pooled(flat, symmetry);
      const Map max = max_pooled(flat, symmetry);
      const double tolerance = 2 * trial.epsilon * size;
      for (const Transformation& element : symmetry) {
        const Tensor moved = element.input(input);
        EXPECT_LE(gap(equivariant(moved), element.output(equivariant(input))), tolerance);
        EXPECT_LE(gap(mean(moved), mean(input)), tolerance);
        EXPECT_EQ(gap(max(moved), max(input)), 0);
      }
    }

    const Tensor field = trial.random({5, 5});
    const Symmetry& square = cases[2].first;
    EXPECT_LE(gap(symmetric_part(field.t(), square), symmetric_part(field, square)),
              4 * trial.epsilon * trial.scale);
    const Tensor points = trial.random({3, 4, 2});
    const Tensor moved = turn(0.7)(points).flip(-1) + trial.random({2});
    EXPECT_LE(gap(pairwise_distances(moved), pairwise_distances(points)), 16 * trial.epsilon * trial.scale);
  });
}

TEST(Symmetry, HoldsToRoundOffAtEveryMagnitude) { expect_symmetries_hold(at::kCPU); }

TEST(GpuSymmetry, HoldsToRoundOffAtEveryMagnitude) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  expect_symmetries_hold(at::kCUDA);
}

TEST(Symmetry, TurnsVectorsByFifthsOfACircle) {
  at::manual_seed(0);
  std::vector<Transformation> elements;
  for (const int n : {3, 1, 0, 4, 2}) {
    const double angle = 2 * std::numbers::pi * n / 5;
    elements.push_back({turn(angle), turn(2 * angle)});
  }
  const Tensor input = at::rand({6, 2}, at::kDouble);
  const Symmetry fifths(elements, input, input);
  const Map network = random_network({input.options()}, input.numel(), 1);
  const Map equivariant = symmetrized(network, fifths);
  EXPECT_GT(symmetry_error(network, fifths, input), 0.5);
  EXPECT_LT(symmetry_error(equivariant, fifths, input), 1e-12);
  EXPECT_LT(symmetry_error(mean_pooled(network, fifths), fifths, input, Law::invariant), 1e-14);
  EXPECT_LT(gap(symmetrized(equivariant, fifths)(input), equivariant(input)), 1e-15);
  expect_true_gradient(equivariant, input);
  expect_true_gradient(max_pooled(network, fifths), input);
}

TEST(Symmetry, ComposesWithAMaskAndAConservedIntegral) {
  at::manual_seed(0);
  constexpr int n = 9;
  const Tensor u = at::rand({2, 1, n, n});
  const Map network = random_network({u.options()}, u.numel(), 100);

  const Tensor side = interval_mask(at::linspace(0, 1, n));
  const Tensor walls = side * side.unsqueeze(1);
  const IntegralProjection heat(Quadrature::cells({n, n}, 1.0 / (n * n)), at::ones({1, n, n}), walls);
  const Map step = symmetrized(
      [&](const Tensor& field) { return heat(masked(network(field), walls, field), heat.integrals(field)); },
      Symmetry::quarter_turns_and_mirrors());

  const Tensor next = step(u);
  EXPECT_GT(gap(next, u), 0.1);
  EXPECT_LE(largest_of((next - u) * (walls == 0)), 2 * FLT_EPSILON);
  EXPECT_LE(gap(next.mean({2, 3}), u.mean({2, 3})), 4 * FLT_EPSILON);
  EXPECT_LE(gap(step(u.mT().flip(-1)), next.mT().flip(-1)), 4 * FLT_EPSILON * largest_of(next));
}

TEST(Symmetry, FollowsItsFormulas) {
  const Symmetry mirror = Symmetry::mirror();
  const Tensor q = doubles({1, 2, 4}).unsqueeze(0);
  const Map running = [](const Tensor& x) { return x.cumsum(1); };  // (1, 3, 7), and mirrored (4, 6, 7).
  EXPECT_EQ(gap(symmetrized(running, mirror)(q), doubles({4, 4.5, 5.5})), 0);
  EXPECT_EQ(gap(mean_pooled(running, mirror)(q), doubles({2.5, 4.5, 7})), 0);
  EXPECT_EQ(gap(max_pooled(running, mirror)(q), doubles({4, 6, 7})), 0);
  EXPECT_EQ(gap(symmetric_part(q, mirror), doubles({2.5, 2, 2.5})), 0);
  EXPECT_NEAR(symmetry_error(running, mirror, q), std::sqrt(54.0 / 59), 1e-15);
  EXPECT_NEAR(symmetry_error(running, mirror, q, Law::invariant), std::sqrt(18.0 / 59), 1e-15);

  const Examples copies = augmented({q, running(q)}, mirror);
  EXPECT_TRUE(copies.inputs.equal(doubles({1, 2, 4, 4, 2, 1}).view({2, 3})));
  EXPECT_TRUE(copies.labels.equal(doubles({1, 3, 7, 7, 3, 1}).view({2, 3})));
  EXPECT_TRUE(augmented({q, running(q)}, mirror, Law::invariant).labels.equal(running(q).repeat({2, 1})));
  EXPECT_FALSE(augmented({q}, mirror).labels.defined());

  const Tensor square = doubles({1, 2, 3, 4}).view({2, 2});
  EXPECT_TRUE(GridMove{1}(square).equal(doubles({2, 4, 1, 3}).view({2, 2})));
  EXPECT_TRUE((GridMove{1, true}(square).equal(square.t())));
  const Tensor triangle = doubles({0, 0, 3, 0, 0, 4}).view({3, 2});
  EXPECT_EQ(gap(pairwise_distances(triangle), doubles({3, 4, 5})), 0);
  at::manual_seed(0);
  expect_true_gradient(pairwise_distances, triangle);
  EXPECT_EQ(largest_of(slope(pairwise_distances, 0 * triangle)), 0);
}

TEST(Symmetry, RefusesWhatIsNoGroupAndShapesThatDoNotFit) {
  const Tensor v = at::zeros({3, 2}, at::kDouble);
  const auto with_identity = [&](const Map& input, const Map& output) {
    return Symmetry({{keep, keep}, {input, output}}, v, v);
  };
  const Map negate = [](const Tensor& x) { return -x; };
  const Map flatten = [](const Tensor& x) { return x.flatten(); };
  expect_refusal("at least the identity", [&] { return Symmetry::of_grid({}); });
  expect_refusal("identity is missing", [&] { return Symmetry::of_grid({{2}}); });
  expect_refusal("1 followed by 1 is not in the set", [&] { return Symmetry::of_grid({{0}, {1}}); });
  expect_refusal("0 and 2 are the same", [&] { return Symmetry::of_grid({{0}, {2}, {4}}); });
  expect_refusal("not in the set", [&] { return with_identity(turn(3.14159265), keep); });
  expect_refusal("not in the set", [&] { return with_identity(negate, turn(1)); });
  expect_refusal("no inverse", [&] { return with_identity([](const Tensor& x) { return 0 * x; }, keep); });
  expect_refusal("linearly", [&] { return with_identity(negate, [](const Tensor& y) { return 1 / y; }); });
  expect_refusal("changes the examples' shape", [&] { return with_identity(flatten, keep); });
  expect_refusal("lacks a function", [&] { return with_identity(negate, {}); });

  const Symmetry turns = Symmetry::quarter_turns();
  expect_refusal("[1, 3, 2] and [1, 2, 3]", [&] { return augmented({v.unsqueeze(0)}, turns); });
  expect_refusal("first axis", [&] { return augmented({v, v.t()}, Symmetry::mirror()); });
  expect_refusal("different shapes", [&] { return mean_pooled(keep, turns)(v); });
  expect_refusal("[..., y, x], not [6]", [&] { return symmetrized(flatten, turns)(v); });
  expect_refusal("2 or more", [&] { return pairwise_distances(v[0]); });
}

}  // namespace
}  // namespace equipde::constraints
