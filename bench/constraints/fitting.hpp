// The notebook's network, optimizer and noise, so that both start from the same numbers.
#pragma once

#include <ATen/ATen.h>
#include <torch/optim/adam.h>

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "models/constraints/arguments.hpp"

namespace equipde::constraints {

/// Two hidden tanh layers, with the weights that PyTorch's linear layers get from seed 0.
struct Perceptron {
  std::vector<at::Tensor> parameters;

  Perceptron(int inputs, int width, int outputs) {
    at::manual_seed(0);
    for (const auto& [from, to] : {std::pair{inputs, width}, {width, width}, {width, outputs}}) {
      const double bound = 1 / std::sqrt(from);
      parameters.push_back(at::empty({to, from}).uniform_(-bound, bound).requires_grad_());
      parameters.push_back(at::empty({to}).uniform_(-bound, bound).requires_grad_());
    }
  }

  at::Tensor operator()(const at::Tensor& inputs) const {
    const auto layer = [&](int n, const at::Tensor& values) {
      return at::linear(values, parameters[2 * n], parameters[2 * n + 1]);
    };
    return layer(2, layer(1, layer(0, inputs).tanh()).tanh());
  }
};

struct Schedule {
  int steps;
  double learning_rate;
};

/// Full-batch Adam. At a constant rate its loss has spikes, and rounding decides whether the last step is on
/// one, so this leaves the parameters with the least loss, and returns that loss.
inline double minimize(const std::vector<at::Tensor>& parameters, Schedule schedule,
                       const std::function<at::Tensor()>& loss_of_parameters) {
  torch::optim::Adam adam(parameters, torch::optim::AdamOptions(schedule.learning_rate));
  std::vector<at::Tensor> best(parameters.size());
  double least = INFINITY;
  for (int step = 0; step < schedule.steps; ++step) {
    adam.zero_grad();
    const at::Tensor loss = loss_of_parameters();
    if (loss.item<double>() < least) {
      least = loss.item<double>();
      for (std::size_t n = 0; n < best.size(); ++n) best[n] = parameters[n].detach().clone();
    }
    loss.backward();
    adam.step();
  }
  for (std::size_t n = 0; n < best.size(); ++n) parameters[n].detach().copy_(best[n]);
  return least;
}

/// The first numbers of NumPy's legacy normal stream for seed 0, as [count, 1]: Marsaglia's polar method on
/// 53-bit uniforms from the Mersenne twister.
inline at::Tensor normal_noise(int count) {
  std::mt19937 engine(0);  // NOLINT(bugprone-random-generator-seed): the notebook's seed.
  const auto uniform = [&] {
    const double high = engine() >> 5;
    const double low = engine() >> 6;
    return (high * 0x1p26 + low) * 0x1p-52 - 1;
  };
  std::vector<double> values;
  while (values.size() < count) {
    const double a = uniform();
    const double b = uniform();
    const double square = a * a + b * b;
    if (square >= 1 || square == 0) continue;
    const double factor = std::sqrt(-2 * std::log(square) / square);
    values.insert(values.end(), {factor * b, factor * a});
  }
  values.resize(count);
  return at::tensor(values, at::kDouble).unsqueeze(1);
}

}  // namespace equipde::constraints
