#include "models/compact/network.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <numbers>
#include <vector>

#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;
using enum StencilKind;

constexpr std::array derivatives{dx, lap, p, q};

/// What stencils [count, side, side] of one derivative add to the bank, which at orientation θ holds
/// a = cos θ · dx + sin θ · dy and b = (lap + cos 2θ · p + sin 2θ · q) / 2.
Tensor steered(StencilKind derivative, const Tensor& stencils) {
  constexpr int count = CompactNetwork::orientations;
  const Tensor angle = at::arange(count, at::kDouble).view({count, 1, 1, 1}) * (2 * std::numbers::pi / count);
  const Tensor filters = stencils.unsqueeze(1).unsqueeze(1);
  if (derivative == dx) {
    const Tensor a = angle.cos() * filters + angle.sin() * filters.mT();
    return at::cat({a, at::zeros_like(a)}, 1);
  }
  const Tensor phase = (derivative == lap ? 0 : 2) * angle;
  const Tensor b = (derivative == q ? phase.sin() : phase.cos()) * filters / 2;
  return at::cat({at::zeros_like(b), b}, 1);
}

}  // namespace

CompactNetwork::CompactNetwork(int radius, at::Device device)
    : families_{{{dx, radius}, {lap, radius}, {p, radius}, {q, radius}}} {
  std::vector<Tensor> origins, directions;
  for (const StencilKind derivative : derivatives) {
    const StencilFamily& family = families_[static_cast<int>(derivative)];
    origins.push_back(steered(derivative, family.origin().unsqueeze(0)));
    directions.push_back(steered(derivative, family.directions()));
  }
  bank_origin_ = at::cat(origins).sum(0).to(device);
  bank_directions_ = at::cat(directions).to(device);
}

std::int64_t CompactNetwork::first_weight(StencilKind derivative) const {
  std::int64_t first = 0;
  for (int earlier = 0; earlier < static_cast<int>(derivative); ++earlier) {
    first += families_[earlier].dimension();
  }
  return first;
}

Tensor CompactNetwork::random_weights(Random& random) const {
  constexpr double scale = 0.02;
  // Projecting a random filter, unlike drawing coordinates, does not depend on the basis that LAPACK chose.
  std::vector<Tensor> weights;
  for (const StencilFamily& family : families_) {
    std::vector<double> filter(family.origin().numel());
    std::ranges::generate(filter, [&] { return random.uniform(-scale, scale); });
    weights.push_back(family.directions().flatten(1).mv(at::tensor(filter, at::kDouble)));
  }
  return at::cat(weights).to(bank_origin_.device());
}

Tensor CompactNetwork::bank(const Tensor& weights) const {
  return bank_origin_ + weights.matmul(bank_directions_.flatten(1)).view_as(bank_origin_);
}

InvariantTensors CompactNetwork::pool(const Tensor& lifted) {
  const auto halves = lifted.split(orientations, 1);
  const Tensor a_squared = halves[0].square();
  const Tensor& b = halves[1];
  const Tensor grad_sq = 2 * a_squared.mean(1);
  const Tensor laplacian = 2 * b.mean(1);
  return {.grad_sq = grad_sq,
          .lap = laplacian,
          .grad_hess_grad = 4 * (a_squared * b).mean(1) - grad_sq * laplacian / 2,
          .hess_sq = 4 * b.square().mean(1) - laplacian.square() / 2};
}

InvariantTensors CompactNetwork::forward(const Tensor& weights, const Tensor& fields) const {
  return pool(lift(fields, bank(weights)));
}

Stencils CompactNetwork::fold(const Tensor& weights) const {
  const Tensor on_host = weights.detach().cpu();
  const auto stencil = [&](StencilKind derivative) {
    const StencilFamily& family = families_[static_cast<int>(derivative)];
    return family.stencil(on_host.narrow(0, first_weight(derivative), family.dimension()));
  };
  return {stencil(dx), stencil(lap), stencil(p), stencil(q)};
}

}  // namespace equipde
