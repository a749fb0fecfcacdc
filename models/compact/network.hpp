// The compact SE(2) network: lifting with steerable filters, pointwise products, and a mean over
// orientations.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "data/base/random.hpp"
#include "models/compact/stencil_family.hpp"
#include "solver/operator.hpp"

namespace equipde {

/// The invariants that involve derivatives, for unit spacing. The fifth, u, is the network's input.
struct InvariantTensors {
  at::Tensor grad_sq;
  at::Tensor lap;
  at::Tensor grad_hess_grad;
  at::Tensor hess_sq;
};

/// The network as a function of a float64 vector of weights: those of dx, lap, p and q, in that order. Any
/// weights give an operator that is consistent, and equivariant under quarter turns and mirrors.
class CompactNetwork {
 public:
  static constexpr int orientations = 8;

  CompactNetwork(int radius, at::Device device);

  [[nodiscard]] std::int64_t weight_count() const { return bank_directions_.size(0); }

  /// Index of the first weight of that derivative's stencil.
  [[nodiscard]] std::int64_t first_weight(StencilKind derivative) const;

  [[nodiscard]] at::Tensor random_weights(Random& random) const;

  /// [2 · orientations, 1, side, side]: the first derivative along each orientation, then the second.
  [[nodiscard]] at::Tensor bank(const at::Tensor& weights) const;

  /// [weight_count, 2 · orientations, 1, side, side]: the bank's derivative in each weight, a constant.
  [[nodiscard]] const at::Tensor& bank_directions() const { return bank_directions_; }

  /// The layers after lifting: from [batch, 2 · orientations, ...] to [batch, ...] each.
  [[nodiscard]] static InvariantTensors pool(const at::Tensor& lifted);

  /// From [batch, 1, height, width] to [batch, height - 2 · radius, width - 2 · radius] each.
  [[nodiscard]] InvariantTensors forward(const at::Tensor& weights, const at::Tensor& fields) const;

  /// The stencils with which the solver computes the same as `forward`.
  [[nodiscard]] Stencils fold(const at::Tensor& weights) const;

 private:
  std::array<StencilFamily, 4> families_;  ///< In the order of `StencilKind`.
  at::Tensor bank_origin_;
  at::Tensor bank_directions_;
};

}  // namespace equipde
