// Seeded trials in both precisions, at magnitudes from the smallest numbers to the largest.
#pragma once

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <torch/csrc/autograd/autograd.h>

#include <cfloat>
#include <cmath>

#include "models/constraints/arguments.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::constraints {

using at::Tensor;

struct Trial {
  at::TensorOptions options;
  double epsilon;
  double largest;
  double scale;

  /// Uniform in [-size, size].
  [[nodiscard]] Tensor uniform(at::IntArrayRef shape, double size = 1) const {
    return ((2 * at::rand(shape, at::kDouble) - 1) * size).to(options);
  }
  [[nodiscard]] Tensor random(at::IntArrayRef shape) const { return uniform(shape, scale); }
  [[nodiscard]] Tensor exactly(const std::vector<double>& values) const {
    return at::tensor(values, at::kDouble).to(options);
  }
};

template <class Body>
void for_each_trial(at::Device device, const Body& body) {
  for (const auto& [type, epsilon, largest] :
       {std::tuple<at::ScalarType, double, double>{at::kFloat, FLT_EPSILON, FLT_MAX},
        {at::kDouble, DBL_EPSILON, DBL_MAX}}) {
    for (const double scale :
         {1e3 / largest, 1e-3, 1.0, 30.0, 1e3, 1e9, 4 * std::sqrt(largest), largest / 16}) {
      for (int seed = 0; seed < 3; ++seed) {
        SCOPED_TRACE(fmt::format("{}, scale {:g}, seed {}", c10::toString(type), scale, seed));
        at::manual_seed(seed);
        body(Trial{at::device(device).dtype(type), epsilon, largest, scale});
      }
    }
  }
}

inline bool everywhere(const Tensor& holds) { return holds.all().item<bool>(); }
inline double largest_of(const Tensor& values) { return values.abs().max().item<double>(); }
inline Tensor doubles(const std::vector<double>& values) { return at::tensor(values, at::kDouble); }

/// In float64, and NaN if either holds one.
inline double gap(const Tensor& a, const Target& b) {
  const Tensor exact = a.to(at::kDouble);
  return largest_of(exact - b.like(exact));
}

/// The gradient of the sum of f, itself differentiable.
inline Tensor slope(const Map& f, const Tensor& x) {
  const Tensor leaf = x.requires_grad() ? x : x.clone().requires_grad_();
  return torch::autograd::grad({f(leaf).sum()}, {leaf}, {}, true, /*create_graph=*/true)[0];
}

/// Compares autograd with a central difference, along random directions. `x` is float64.
inline void expect_true_gradient(const Map& f, const Tensor& x) {
  const Tensor weights = at::rand(f(x).sizes(), x.options());
  const Tensor direction = at::rand(x.sizes(), x.options()) - 0.5;
  const Map scalar = [&](const Tensor& y) { return (f(y) * weights).sum(); };
  constexpr double step = 1e-6;
  const Tensor difference = (scalar(x + step * direction) - scalar(x - step * direction)) / (2 * step);
  EXPECT_LT(gap((slope(scalar, x) * direction).sum(), difference), 1e-7 * (1 + largest_of(difference)));
}

template <class Action>
void expect_refusal(const std::string& words, const Action& action) {
  EXPECT_THAT(testing::refusal_of(action), ::testing::HasSubstr(words));
}

}  // namespace equipde::constraints
