#include "models/compact/training.hpp"

#include <array>

#include "models/compact/gauss_newton.hpp"
#include "models/learning/tensors.hpp"

namespace equipde {
namespace {

enum RandomStream : std::uint8_t { initial_weights, training_set, validation_set };

/// The limits' weight in successive rounds, relative to the loss that the fit starts the round with. Raising
/// it by stages lets the weights slide along the limits rather than stick at the first one they meet.
constexpr std::array penalties{1e-7, 1e-4, 1e-1, 1e2};

}  // namespace

TrainedStencils train_compact(const CompactTraining& training) {
  const int radius = training.radius;
  const at::Device device = prepare_torch(training.device);
  const CompactNetwork network(radius, device);
  const auto polynomials = [&](RandomStream stream, double slope = 0) {
    Random random(training.seed, stream);
    return polynomial_fit(radius, slope, random, device);
  };
  const LossTerm fit = polynomials(training_set);

  // The second stage refits p and q alone: imposed on all weights at once, its limit spoils the Laplacian.
  std::vector<GaussNewton> stages{{network, fit, laplacian_limits(radius, device), 0}};
  if (const auto first_free = network.first_weight(StencilKind::p); first_free < network.weight_count()) {
    stages.emplace_back(network, fit, std::vector{directional_limit(radius, device)}, first_free);
  }

  Random random(training.seed, initial_weights);
  at::Tensor weights = network.random_weights(random);
  const auto fit_loss = [&] { return stages.front().loss(weights, 0).item<double>(); };
  const double initial_loss = fit_loss();
  // Invariants see dx, p and q mostly through their squares, so a fit can settle with a wrong sign on short
  // waves. On a steep slope they are nearly linear in all three, and the signs come out right.
  constexpr double steep_slope = 10;
  int steps = GaussNewton(network, polynomials(training_set, steep_slope), {}, 0).minimize(weights, 0);
  steps += stages.front().minimize(weights, 0);
  double rounds_done = 0;
  for (const GaussNewton& stage : stages) {
    for (const double penalty : penalties) {
      steps += stage.minimize(weights, penalty * fit_loss());
      training.progress(++rounds_done / static_cast<double>(stages.size() * penalties.size()));
    }
  }
  return {.stencils = network.fold(weights),
          .weight_count = static_cast<int>(network.weight_count()),
          .steps = steps,
          .initial_loss = initial_loss,
          .final_loss = fit_loss(),
          .validation_loss =
              GaussNewton(network, polynomials(validation_set), {}, 0).loss(weights, 0).item<double>()};
}

}  // namespace equipde
