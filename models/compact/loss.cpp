#include "models/compact/loss.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/tril_indices.h>

#include <algorithm>
#include <numbers>

#include "data/base/polynomial.hpp"

namespace equipde {
namespace {

using at::Tensor;
using std::numbers::pi;

constexpr int polynomial_count = 384;
constexpr int rotation_count = 6;  // Over a quarter turn, beyond which the errors repeat.
constexpr double spread_weight = 50;

// The limits lie a little inside what a model promises, since hinges yield and are sampled.
constexpr double largest_laplacian = 7.9;
constexpr double least_damping = 0.52;  // As a multiple of the five-point Laplacian's.
constexpr double largest_grad_sq = 4;
constexpr double largest_error = 5e-4;
constexpr double largest_long_wave_error = 1.6e-4;
constexpr double largest_spread = 4.5e-5;
constexpr double largest_3x3_spread = 2.1e-3;
constexpr int least_radius_for_accuracy_limits = 4;

/// Patches of cos(k·x) - 1 + sin(k·x). At the centre the even stencils give their symbols from the cosine,
/// and the odd one from the sine. Without its constant the cosine keeps its digits for long waves.
Tensor wave_patches(int radius, const Tensor& kx, const Tensor& ky) {
  const Tensor offsets = at::arange(-radius, radius + 1, kx.options());
  const Tensor phase = kx.reshape({-1, 1, 1, 1}) * offsets + ky.reshape({-1, 1, 1, 1}) * offsets.unsqueeze(1);
  return phase.sin() - 2 * (phase / 2).sin().square();
}

/// Waves over 0 <= ky <= kx <= π, which by symmetry stand for all that the grid can hold.
struct Spectrum {
  Tensor patches;
  Tensor k_squared;
  Tensor five_point;  ///< The size of the five-point Laplacian's symbol.
};

Spectrum spectrum(int radius, at::Device device) {
  const int steps = 16 * std::max(radius, 3);  // Wider stencils have more ripples to sample.
  const Tensor k = at::tril_indices(steps + 1, steps + 1).slice(1, 1).to(device, at::kDouble) * (pi / steps);
  return {wave_patches(radius, k[0], k[1]), k.square().sum(0), 4 * (k / 2).sin().square().sum(0)};
}

/// Waves at least 4 cells long, scaled so that their exact Laplacian is -1.
struct Band {
  Tensor patches;  ///< [wavenumber, direction, 1, side, side]
  Tensor k;        ///< [wavenumber, direction]
};

Band band(int radius, at::Device device) {
  constexpr int wavenumbers = 24;
  constexpr int directions = 9;
  const auto options = at::dtype(at::kDouble).device(device);
  const Tensor angle = at::linspace(0, pi / 4, directions, options);
  const Tensor k = (at::arange(1, wavenumbers + 1, options) * (pi / 2 / wavenumbers))
                       .unsqueeze(1)
                       .expand({wavenumbers, directions});
  const Tensor patches =
      wave_patches(radius, k * angle.cos(), k * angle.sin()) / k.square().reshape({-1, 1, 1, 1});
  return {patches.unflatten(0, {wavenumbers, directions}), k};
}

Tensor excess(const Tensor& ratio_to_limit) { return (ratio_to_limit - 1).relu(); }

LossTerm stability_limit(int radius, at::Device device) {
  const Spectrum waves = spectrum(radius, device);
  return {waves.patches, [waves](const InvariantTensors& output) {
            constexpr double stiffness = 10;
            return std::vector{stiffness * excess(-output.lap / largest_laplacian),
                               stiffness * (least_damping + output.lap / waves.five_point).relu(),
                               excess(output.grad_sq / largest_grad_sq)};
          }};
}

LossTerm error_limit(const Band& waves) {
  constexpr double eight_cells = pi / 4 + 1e-9;
  const Tensor k = waves.k.flatten();
  const Tensor limit =
      k.new_full(k.sizes(), largest_error).masked_fill(k < eight_cells, largest_long_wave_error);
  return {waves.patches.flatten(0, 1), [limit](const InvariantTensors& output) {
            return std::vector{excess((output.lap + 1).abs() / limit)};
          }};
}

/// The Laplacian is linear, so its difference between two directions is its value on the waves' difference.
LossTerm spread_limit(const Band& waves, double limit) {
  const std::int64_t directions = waves.k.size(1);
  const Tensor pairs = at::tril_indices(directions, directions, -1).to(waves.k.device());
  const Tensor differences =
      waves.patches.index_select(1, pairs[0]) - waves.patches.index_select(1, pairs[1]);
  return {differences.flatten(0, 1),
          [limit](const InvariantTensors& output) { return std::vector{excess(output.lap.abs() / limit)}; }};
}

}  // namespace

LossTerm polynomial_fit(int radius, double slope, Random& random, at::Device device) {
  const int side = 2 * radius + 1;
  std::vector<double> samples, invariants;
  for (int n = 0; n < polynomial_count; ++n) {
    Polynomial polynomial = broadband_polynomial(random, radius);
    polynomial.coefficient(1, 0) += slope;
    const PointInvariants exact = polynomial.invariants(0, 0);
    for (int turn = 0; turn < rotation_count; ++turn) {
      const Field patch = polynomial.sample({.size = side, .angle = turn * pi / 2 / rotation_count});
      samples.insert(samples.end(), patch.values.begin(), patch.values.end());
      invariants.insert(invariants.end(), {exact.grad_sq, exact.lap, exact.grad_hess_grad, exact.hess_sq});
    }
  }
  const Tensor exact = at::tensor(invariants, at::kDouble).view({-1, 4}).t().contiguous().to(device);
  const Tensor norms = exact.square().sum(1).sqrt();
  return {
      .patches = at::tensor(samples, at::kDouble).view({-1, 1, side, side}).to(device),
      .errors =
          [exact, norms](const InvariantTensors& output) {
            std::vector errors{output.grad_sq, output.lap, output.grad_hess_grad, output.hess_sq};
            for (int i = 0; i < std::ssize(errors); ++i) errors[i] = (errors[i] - exact[i]) / norms[i];
            return errors;
          },
      .mix =
          [](const Tensor& errors) {
            const Tensor turned = errors.unflatten(0, {polynomial_count, rotation_count});
            return turned.mean(1, /*keepdim=*/true).lerp(turned, spread_weight).flatten(0, 1);
          },
  };
}

std::vector<LossTerm> laplacian_limits(int radius, at::Device device) {
  std::vector limits{stability_limit(radius, device)};
  const Band waves = band(radius, device);
  if (radius == 1) limits.push_back(spread_limit(waves, largest_3x3_spread));
  if (radius >= least_radius_for_accuracy_limits) {
    limits.push_back(error_limit(waves));
    limits.push_back(spread_limit(waves, largest_spread));
  }
  return limits;
}

LossTerm directional_limit(int radius, at::Device device) {
  // No direction grows if the Hessian of every wave has a determinant, (lap² - hess_sq) / 2, of at least
  // zero. An exact wave has just zero, and a fourth-order stencil misses it by about k⁸. A margin of that
  // order covers the waves between the samples; at radius 2 the moments leave no room for it along the axes.
  constexpr double margin = 1e-5;
  constexpr double negligible_k6 = 1e-3;
  const Spectrum waves = spectrum(radius, device);
  const Tensor k6 = waves.k_squared.pow(3);
  const Tensor least = (radius > 2 ? margin : 0) * waves.five_point * k6;
  const Tensor scale = margin * waves.five_point * (k6 + negligible_k6);
  return {waves.patches, [least, scale](const InvariantTensors& output) {
            return std::vector{((least + output.hess_sq - output.lap.square()) / scale).relu()};
          }};
}

}  // namespace equipde
