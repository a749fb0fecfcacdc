// The layers against the paper's definitions, summed term by term with explicit matrices.
#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <complex>
#include <map>
#include <numbers>

#include "models/layers/group_convolution.hpp"
#include "models/layers/layers.hpp"

namespace equipde {
namespace {

using at::Tensor;
using R = Representation;

std::complex<double> phase(int steps, int orientations) {
  return std::polar(1.0, 2 * std::numbers::pi * steps / orientations);
}

/// ρ(steps) for every step.
std::vector<Tensor> matrices_of(const FieldType& type) {
  const int n = type.orientations();
  std::vector<Tensor> matrices;
  for (int steps = 0; steps < n; ++steps) {
    std::vector<Tensor> blocks;
    for (const std::int64_t frequency : type.representation().frequencies()) {
      const std::complex z = phase(frequency * steps, n);
      blocks.push_back(frequency > 0 ? at::tensor({z.real(), -z.imag(), z.imag(), z.real()}).view({2, 2})
                                     : at::eye(frequency == 0 ? 1 : n, at::kDouble).roll(steps, 0));
    }
    matrices.push_back(at::block_diag(blocks));
  }
  return matrices;
}

/// Σ ρ2(r) K(r⁻¹s) ρ1(r⁻¹) f(r) over all r, for one image [channels, N, y, x].
Tensor sum_definition_2(const Layer& layer, const Tensor& weights, const Tensor& f) {
  const int n = layer.input_type().orientations(), radius = layer.reach();
  const int width = f.size(3), cells = f.size(2) * width;
  const std::vector<Tensor> rho1 = matrices_of(layer.input_type()), rho2 = matrices_of(layer.output_type());
  const Tensor basis = turned_basis(n, 2 * radius + 1, at::kDouble);
  // K is one function on the group: the first term to need it at an element sets it for all.
  std::map<std::tuple<long, long, int>, Tensor> kernel;
  const Tensor sums = at::zeros({n, cells, weights.size(0)}, at::kDouble);
  for (int r = 0; r < n * cells; ++r) {
    const int turn = r / cells;
    const Tensor untwisted = rho1[turn].inverse().mv(f.flatten(1).select(1, r));
    for (int s = 0; s < n * cells; ++s) {
      const int dx = s % width - r % width, dy = s % cells / width - r % cells / width;
      if (std::max(std::abs(dx), std::abs(dy)) > radius) continue;
      const std::complex shift = phase(-turn, n) * std::complex<double>(dx, dy);
      const int step = (s / cells - turn + n) % n;
      Tensor& k = kernel[{std::lround(1e6 * shift.real()), std::lround(1e6 * shift.imag()), step}];
      if (!k.defined()) {
        k = rho2[step].mm(
            weights.select(2, step).matmul(basis[turn].select(1, radius - dy).select(1, radius - dx)));
      }
      sums[s / cells][s % cells].addmv_(rho2[turn], k.mv(untwisted));
    }
  }
  return sums.permute({2, 0, 1}).unflatten(2, {-1, width});
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  return ((actual - expected).norm() / expected.norm()).item<double>();
}

TEST(LayerDefinitions, ConvolutionAndLiftingEqualTheLiteralSum) {
  at::manual_seed(0);
  const R input = R::irreducible(1) + R::trivial() + R::regular();
  const R output = R::regular() + R::irreducible(2) + R::trivial() + R::irreducible(5);
  for (const auto& [n, window] : {std::pair{1, 3}, {4, 7}, {6, 1}, {6, 5}, {8, 5}, {16, 3}}) {
    SCOPED_TRACE(testing::Message() << "C" << n << ", window " << window);
    GroupConvolution convolution(FieldType::on_group(n, input), output, {.window = window});
    Lifting lifting(FieldType::on_plane(n, input), output, {.window = window});
    convolution.to(at::kDouble);
    lifting.to(at::kDouble);
    const at::NoGradGuard no_gradients;
    const Tensor f = at::randn({1, convolution.input_type().channels(), n, 3, 4}, at::kDouble);
    EXPECT_LT(
        relative_error(convolution.forward(f)[0], sum_definition_2(convolution, convolution.weight, f[0])),
        1e-14);

    // Definition 3 copies u to every orientation. Lifting follows it with a kernel that mixes no
    // orientations.
    const Tensor u = f.select(2, 0);
    const Tensor weights = at::constant_pad_nd(lifting.weight.unsqueeze(2), {0, 0, 0, n - 1});
    EXPECT_LT(relative_error(lifting.forward(u)[0],
                             sum_definition_2(lifting, weights, u.unsqueeze(2).expand_as(f)[0])),
              1e-14);
  }
}

TEST(LayerDefinitions, LiftingTurnsExactlyByEveryAngleOnQuadratics) {
  constexpr int n = 16;
  for (const int window : {3, 5}) {
    Lifting lifting(FieldType::on_plane(n, R::trivial()), R::trivial(3), {window, Padding::valid});
    lifting.to(at::kDouble);
    const Tensor cells = at::arange(window, at::kDouble) - window / 2;
    const auto lifted = [&](int steps) {
      const std::complex z = phase(steps, n);
      const Tensor x = z.real() * cells + z.imag() * cells.unsqueeze(1);
      const Tensor y = z.real() * cells.unsqueeze(1) - z.imag() * cells;
      return lifting.forward((1 + 2 * x - y + x * x + 3 * x * y - 2 * y * y).view({1, 1, window, window}));
    };
    for (int steps = 1; steps < n; ++steps) {
      EXPECT_LT(relative_error(lifted(steps), lifted(0).roll(steps, 2)), 1e-14) << window << " " << steps;
    }
  }
}

}  // namespace
}  // namespace equipde
