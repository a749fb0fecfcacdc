// Minimizes a sum of squares over the compact network's weights.
#pragma once

#include <vector>

#include "models/compact/loss.hpp"

namespace equipde {

/// The gradient comes from backpropagation through the whole network. The curvature JᵀJ is cheap because
/// lifting is linear in the weights: the patches are lifted once with each weight's share of the bank, and a
/// step only differentiates the pointwise layers.
class GaussNewton {
 public:
  /// The objective is the fit plus `penalty` times the limits. Weights before `first_free` stay as they are.
  GaussNewton(const CompactNetwork& network, const LossTerm& fit, const std::vector<LossTerm>& limits,
              std::int64_t first_free);

  /// Improves `weights` until they stall, and returns the number of steps taken.
  int minimize(at::Tensor& weights, double penalty) const;

  /// The fit alone if `penalty` is zero.
  [[nodiscard]] at::Tensor loss(const at::Tensor& weights, double penalty) const;

 private:
  struct Term {
    LossTerm loss;
    bool is_limit;
    at::Tensor lifted_directions;  ///< [patch, filter, free weight]
  };

  [[nodiscard]] at::Tensor curvature(const at::Tensor& weights, double penalty) const;

  const CompactNetwork& network_;
  std::int64_t first_free_;
  std::vector<Term> terms_;
};

}  // namespace equipde
