// What lifting's CPU and CUDA registrations share: checks, allocation and the choice of precision.
#pragma once

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>

#include "kernels/lifting.hpp"
#include "models/layers/trilinear.hpp"

namespace equipde {

/// The one setting is the stride.
inline constexpr Trilinear lifting_form{
    {"equipde::lift", "equipde::lift_backward_input", "equipde::lift_backward_filters"}};

struct LiftingCall {
  LiftingShape shape;
  at::Tensor first;  ///< The arguments, made contiguous.
  at::Tensor second;
  at::Tensor result;  ///< Uninitialized.
};

/// Throws c10::Error unless the arguments fit each other.
[[nodiscard]] LiftingCall prepare_lifting(const TrilinearCall& arguments);

/// `Backend::run<T>(pass, call)` fills in the result.
template <class Backend>
at::Tensor lifting_kernel(const TrilinearCall& arguments) {
  const c10::DeviceGuard guard(arguments.first.device());
  const LiftingCall call = prepare_lifting(arguments);
  AT_DISPATCH_FLOATING_TYPES(call.first.scalar_type(), "lift",
                             [&] { Backend::template run<scalar_t>(arguments.pass, call); });
  return call.result;
}

}  // namespace equipde
