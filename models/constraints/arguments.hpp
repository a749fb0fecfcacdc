// The kinds of argument that the constraints share.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/scalar_tensor.h>

#include <functional>
#include <utility>

namespace equipde::constraints {

/// A network, or any other function of one tensor.
using Map = std::function<at::Tensor(const at::Tensor&)>;

struct Interval {
  double low = 0;
  double high = 1;
};

/// What a constraint prescribes: one number for all, or a tensor, through which gradients flow.
class Target {
 public:
  Target(double value) : values_(at::scalar_tensor(value, at::kDouble)) {}
  Target(at::Tensor values) : values_(std::move(values)) {}

  /// On the device and in the precision of `other`.
  [[nodiscard]] at::Tensor like(const at::Tensor& other) const { return values_.to(other.options()); }

 private:
  at::Tensor values_;
};

}  // namespace equipde::constraints
