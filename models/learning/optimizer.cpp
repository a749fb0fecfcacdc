#include "models/learning/optimizer.hpp"

#include <ATen/ATen.h>
#include <torch/autograd.h>

#include <algorithm>
#include <cmath>

namespace equipde {
namespace {

constexpr double mean_decay = 0.95;
constexpr double square_decay = 0.95;
constexpr std::int64_t steps_per_refresh = 20;

/// Keeps the first axis, which counts a layer's outputs, and merges the others from the last.
std::vector<std::int64_t> merged_shape(at::IntArrayRef sizes, std::int64_t largest) {
  std::vector<std::int64_t> shape{1};
  for (auto axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
    if (shape.front() > 1 && (axis == 0 || shape.front() * sizes[axis] > largest)) {
      shape.insert(shape.begin(), 1);
    }
    shape.front() *= sizes[axis];
  }
  return shape;
}

/// Multiplies every row along `axis` by `matrix`.
at::Tensor along(const at::Tensor& tensor, std::int64_t axis, const at::Tensor& matrix) {
  return tensor.transpose(axis, -1).matmul(matrix).transpose(axis, -1);
}

}  // namespace

double Schedule::rate(std::int64_t step) const {
  constexpr double warm_up = 0.05;
  const double done = (static_cast<double>(step) + 0.5) / static_cast<double>(steps);
  return peak_rate * std::min(done / warm_up, (1 - done) / (1 - warm_up));
}

Optimizer::Optimizer(const NamedTensors& parameters, Schedule schedule, std::int64_t largest_basis)
    : schedule_(schedule) {
  for (const auto& [name, parameter] : parameters) {
    const auto shape = merged_shape(parameter.sizes(), largest_basis);
    const auto options = parameter.options();
    Slot slot{name, parameter, at::zeros(shape, options), at::zeros(shape, options), {}};
    for (std::int64_t index = 0; index < std::ssize(shape); ++index) {
      const std::int64_t size = shape[index];
      if (size == 1 || size > largest_basis) continue;
      slot.axes.push_back({index, at::zeros({size, size}, options), at::eye(size, options)});
    }
    slots_.push_back(std::move(slot));
  }
}

void Optimizer::descend(const at::Tensor& loss, std::int64_t step) {
  std::vector<at::Tensor> parameters(slots_.size());
  std::ranges::transform(slots_, parameters.begin(), &Slot::parameter);
  const auto gradients = torch::autograd::grad({loss}, parameters);
  const at::NoGradGuard no_grad;
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    slot.update(gradients[index].reshape(slot.mean.sizes()), schedule_.rate(step), step + 1);
    if ((step + 1) % steps_per_refresh == 0) slot.refresh_bases();
  }
}

void Optimizer::Slot::update(const at::Tensor& gradient, double rate, std::int64_t count) {
  constexpr double epsilon = 1e-12;
  mean.lerp_(gradient, 1 - mean_decay);
  at::Tensor turned_gradient = gradient;
  at::Tensor direction = mean;
  for (const Axis& axis : axes) {
    const at::Tensor rows = gradient.transpose(0, axis.index).reshape({axis.basis.size(0), -1});
    axis.covariance.addmm_(rows, rows.t(), square_decay, 1 - square_decay);
    turned_gradient = along(turned_gradient, axis.index, axis.basis);
    direction = along(direction, axis.index, axis.basis);
  }
  square.lerp_(turned_gradient.square(), 1 - square_decay);
  direction = direction / (square.sqrt() + epsilon);
  for (const Axis& axis : axes) direction = along(direction, axis.index, axis.basis.t());
  const double start_up = std::sqrt(1 - std::pow(square_decay, count)) / (1 - std::pow(mean_decay, count));
  parameter.sub_(direction.reshape(parameter.sizes()), rate * start_up);
}

void Optimizer::Slot::refresh_bases() {
  for (const Axis& axis : axes) {
    // A diverged training is for the caller to report; LAPACK would throw here first.
    const at::Tensor covariance = axis.covariance.to(at::kCPU, at::kDouble).nan_to_num(0, 0, 0);
    const at::Tensor basis = std::get<1>(at::linalg_eigh(covariance)).to(axis.basis.options());
    // Variances of uncorrelated components add with squared coefficients.
    square.copy_(along(square, axis.index, axis.basis.t().matmul(basis).square()));
    axis.basis.copy_(basis);
  }
}

NamedTensors Optimizer::state() const {
  NamedTensors state;
  for (const Slot& slot : slots_) {
    state[slot.name + ".mean"] = slot.mean;
    state[slot.name + ".square"] = slot.square;
    for (const Axis& axis : slot.axes) {
      state[slot.name + ".covariance" + std::to_string(axis.index)] = axis.covariance;
      state[slot.name + ".basis" + std::to_string(axis.index)] = axis.basis;
    }
  }
  return state;
}

}  // namespace equipde
