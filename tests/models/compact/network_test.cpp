// What holds for any weights, trained or not.
#include "models/compact/network.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "data/base/polynomial.hpp"
#include "solver/operators/certificate.hpp"

namespace equipde {
namespace {

using at::Tensor;

Tensor tensor_of(const Field& field) {
  return at::tensor(field.values, at::kDouble).view({field.ny, field.nx});
}

class CompactNetworkOfRadius : public ::testing::TestWithParam<int> {
 protected:
  /// [invariant, y, x]
  [[nodiscard]] Tensor forward(const Tensor& field) const {
    const InvariantTensors output = network.forward(weights, field.unsqueeze(0).unsqueeze(0));
    return at::stack({output.grad_sq[0], output.lap[0], output.grad_hess_grad[0], output.hess_sq[0]});
  }

  Field noise() {
    Field field(23, 18);
    std::ranges::generate(field.values, [&] { return random.uniform(-1, 1); });
    return field;
  }

  static void expect_close(const Tensor& actual, const Tensor& expected, double tolerance) {
    for (int n = 0; n < 4; ++n) {
      EXPECT_LT(((actual[n] - expected[n]).norm() / expected[n].norm()).item<double>(), tolerance) << n;
    }
  }

  int radius = GetParam();
  Random random{3, 0};
  CompactNetwork network{radius, at::kCPU};
  Tensor weights = 10 * network.random_weights(random);
};

TEST_P(CompactNetworkOfRadius, FoldedAndUnfoldedAgreeToRoundOff) {
  const Field u = noise();
  const Stencils stencils = network.fold(weights);
  std::vector<double> folded;
  for (int y = radius; y < u.ny - radius; ++y) {
    for (int x = radius; x < u.nx - radius; ++x) {
      const auto apply = [&](const Stencil& stencil) {
        double sum = 0;
        for (int j = -radius; j <= radius; ++j) {
          for (int i = -radius; i <= radius; ++i) sum += stencil.weight(i, j) * u.at(x + i, y + j);
        }
        return sum;
      };
      const double ux = apply(stencils.dx), uy = apply(stencils.dx.transposed()), lap = apply(stencils.lap);
      const double uxx = (lap + apply(stencils.p)) / 2, uyy = lap - uxx, uxy = apply(stencils.q) / 2;
      folded.insert(folded.end(), {ux * ux + uy * uy, lap, ux * ux * uxx + 2 * ux * uy * uxy + uy * uy * uyy,
                                   uxx * uxx + 2 * uxy * uxy + uyy * uyy});
    }
  }
  expect_close(forward(tensor_of(u)).flatten(1), at::tensor(folded, at::kDouble).view({-1, 4}).t(), 1e-14);
}

TEST_P(CompactNetworkOfRadius, CommutesWithQuarterTurnsAndMirrors) {
  const Tensor u = tensor_of(noise());
  expect_close(forward(u.rot90(1, {0, 1})), forward(u).rot90(1, {1, 2}), 1e-14);
  expect_close(forward(u.flip(1)), forward(u).flip(2), 1e-14);
}

TEST_P(CompactNetworkOfRadius, ScalesWithAmplitudeAndIgnoresOffsets) {
  const Tensor u = tensor_of(noise());
  const Tensor factors = at::tensor({1e6, 1e3, 1e9, 1e6}, at::kDouble).view({4, 1, 1});
  expect_close(forward(1000 * u + 300), factors * forward(u), 1e-13);
}

TEST_P(CompactNetworkOfRadius, ConvergesAtItsOrderOnThePapersPolynomials) {
  // Over several, since on any one the leading error term may happen to be small.
  std::vector<Polynomial> polynomials;
  std::generate_n(std::back_inserter(polynomials), 8, [&] { return paper_polynomial(random); });
  const auto errors = [&](double h) {
    std::vector<Tensor> each;
    for (const Polynomial& polynomial : polynomials) {
      const PointInvariants exact = polynomial.invariants(0, 0);
      const Tensor patch = tensor_of(polynomial.sample({.size = 2 * radius + 1, .spacing = h}));
      each.push_back(
          forward(patch).flatten() / at::tensor({2, 2, 4, 4}, at::kDouble).mul(std::log(h)).exp() -
          at::tensor({exact.grad_sq, exact.lap, exact.grad_hess_grad, exact.hess_sq}, at::kDouble));
    }
    return at::stack(each).abs().sum(0);
  };
  const double spacing = 0.04 / radius;
  const Tensor orders = (errors(spacing) / errors(spacing / 2)).log2();
  EXPECT_LT((orders - (radius == 1 ? 2 : 4)).abs().max().item<double>(), 0.2) << orders;
}

TEST_P(CompactNetworkOfRadius, HasExactlyTheFreedomThatItsConstraintsLeave) {
  // Distinct weights of dx, lap, p and q, less the moment conditions that their symmetry does not imply.
  const int r = radius;
  const int distinct = r * (r + 1) + (r + 1) * (r + 2) / 2 + r * (r + 1) / 2 + r * (r + 1) / 2;
  // At radius 4, lap has a prefilter's 8 weights less 2 conditions in place of 15 less 4.
  const int lost_to_factoring = r == 4 ? (15 - 4) - (8 - 2) : 0;
  EXPECT_EQ(network.weight_count(), distinct - (r == 1 ? 1 + 2 + 1 + 1 : 3 + 4 + 2 + 2) - lost_to_factoring);
  EXPECT_EQ(convergence_order(network.fold(weights)), r == 1 ? 2 : 4);
}

INSTANTIATE_TEST_SUITE_P(, CompactNetworkOfRadius, ::testing::Range(1, Stencil::max_radius + 1),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace equipde
