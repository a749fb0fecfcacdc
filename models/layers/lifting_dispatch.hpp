// What lifting's CPU and CUDA registrations share: checks, allocation and the choice of precision.
#pragma once

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>

#include "kernels/lifting.hpp"
#include "models/layers/trilinear.hpp"

namespace equipde {

inline constexpr std::array lifting_operators{"equipde::lift", "equipde::lift_backward_input",
                                              "equipde::lift_backward_filters"};

using LiftingOperator = Trilinear<lifting_operators>;

struct LiftingCall {
  LiftingShape shape;
  at::Tensor first;  ///< The arguments, made contiguous.
  at::Tensor second;
  at::Tensor result;  ///< Uninitialized.
};

/// Throws c10::Error unless the arguments fit each other.
[[nodiscard]] LiftingCall prepare_lifting(Pass pass, const at::Tensor& first, const at::Tensor& second);

/// `Backend::run<T>(pass, call)` fills in the result.
template <class Backend>
struct LiftingKernel {
  template <Pass pass>
  static at::Tensor run(const at::Tensor& first, const at::Tensor& second) {
    const c10::DeviceGuard guard(first.device());
    const LiftingCall call = prepare_lifting(pass, first, second);
    AT_DISPATCH_FLOATING_TYPES(first.scalar_type(), "lift",
                               [&] { Backend::template run<scalar_t>(pass, call); });
    return call.result;
  }
};

}  // namespace equipde
