#include "models/compact/gauss_newton.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/stack.h>
#include <torch/csrc/autograd/autograd.h>

#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;

constexpr int most_steps = 40;
constexpr int most_halvings = 30;
constexpr double stalled_below = 1e-6;  // Relative decrease of the loss.
constexpr double ridge = 1e-14;         // Relative to the trace; makes a singular curvature solvable.

}  // namespace

GaussNewton::GaussNewton(const CompactNetwork& network, const LossTerm& fit,
                         const std::vector<LossTerm>& limits, std::int64_t first_free)
    : network_(network), first_free_(first_free) {
  const Tensor directions = network.bank_directions().slice(0, first_free).transpose(0, 1);
  const auto add = [&](const LossTerm& term, bool is_limit) {
    const Tensor lifted = lift(term.patches, directions.flatten(0, 1));
    terms_.push_back({term, is_limit, lifted.view({-1, directions.size(0), directions.size(1)})});
  };
  add(fit, false);
  for (const LossTerm& limit : limits) add(limit, true);
}

Tensor GaussNewton::loss(const Tensor& weights, double penalty) const {
  const Tensor bank = network_.bank(weights);
  Tensor total = weights.new_zeros({});
  for (const Term& term : terms_) {
    if (term.is_limit && penalty == 0) continue;
    const InvariantTensors output = CompactNetwork::pool(lift(term.loss.patches, bank).flatten(1));
    const Tensor residuals = term.loss.mix(at::stack(term.loss.errors(output), 1));
    total = total + (term.is_limit ? penalty : 1) * residuals.square().sum();
  }
  return total;
}

Tensor GaussNewton::curvature(const Tensor& weights, double penalty) const {
  const Tensor bank = network_.bank(weights);
  const std::int64_t free_count = network_.weight_count() - first_free_;
  Tensor total = weights.new_zeros({free_count, free_count});
  for (const Term& term : terms_) {
    if (term.is_limit && penalty == 0) continue;
    const Tensor lifted = lift(term.loss.patches, bank).flatten(1).requires_grad_();
    std::vector<Tensor> slopes;
    for (const Tensor& errors : term.loss.errors(CompactNetwork::pool(lifted))) {
      // Each error depends on one patch, so the gradient of their sum holds the gradient of each.
      slopes.push_back(torch::autograd::grad({errors.sum()}, {lifted}, {}, /*retain_graph=*/true)[0]);
    }
    const Tensor jacobian = term.loss.mix(at::stack(slopes, 1).bmm(term.lifted_directions)).flatten(0, 1);
    total.addmm_(jacobian.t(), jacobian, 1, 2 * (term.is_limit ? penalty : 1));
  }
  return total;
}

int GaussNewton::minimize(Tensor& weights, double penalty) const {
  for (int steps = 1; steps <= most_steps; ++steps) {
    const Tensor tracked = weights.detach().requires_grad_();
    const Tensor tracked_loss = loss(tracked, penalty);
    const Tensor gradient = torch::autograd::grad({tracked_loss}, {tracked})[0];
    const Tensor matrix = curvature(weights, penalty).cpu();  // Too small to solve on a GPU.
    matrix.diagonal().add_(ridge * matrix.trace());
    Tensor step = weights.new_zeros(weights.sizes());
    step.slice(0, first_free_).copy_(-at::linalg_solve(matrix, gradient.slice(0, first_free_).cpu()));

    // A full step overshoots when it meets a hinge that was slack.
    const auto before = tracked_loss.item<double>();
    double after = before;
    for (int halvings = 0; halvings < most_halvings; ++halvings, step /= 2) {
      const auto trial = loss(weights + step, penalty).item<double>();
      if (trial < before) {
        weights = weights + step;
        after = trial;
        break;
      }
    }
    if (before - after < stalled_below * before) return steps;
  }
  return most_steps;
}

}  // namespace equipde
