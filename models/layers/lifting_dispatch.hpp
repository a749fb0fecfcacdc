// What lifting's CPU and CUDA registrations share: checks, allocation and the choice of precision.
#pragma once

#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <span>

#include "kernels/lifting.hpp"

namespace equipde {

enum class LiftingPass : std::uint8_t { forward, backward_input, backward_filters };

struct LiftingCall {
  LiftingShape shape;
  at::Tensor first;  ///< The arguments, made contiguous.
  at::Tensor second;
  at::Tensor result;  ///< Uninitialized.
};

/// Throws c10::Error unless the arguments fit each other.
[[nodiscard]] LiftingCall prepare_lifting(LiftingPass pass, const at::Tensor& first,
                                          const at::Tensor& second);

template <class T>
[[nodiscard]] std::span<T> values_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<std::remove_const_t<T>>(), static_cast<std::size_t>(tensor.numel())};
}

/// `Backend::run<T>(pass, call)` fills in the result.
template <class Backend, LiftingPass pass>
at::Tensor run_lifting(const at::Tensor& first, const at::Tensor& second) {
  const c10::DeviceGuard guard(first.device());
  const LiftingCall call = prepare_lifting(pass, first, second);
  AT_DISPATCH_FLOATING_TYPES(first.scalar_type(), "lift",
                             [&] { Backend::template run<scalar_t>(pass, call); });
  return call.result;
}

template <class Backend>
void register_lifting(torch::Library& library) {
  library.impl("lift", &run_lifting<Backend, LiftingPass::forward>);
  library.impl("lift_backward_input", &run_lifting<Backend, LiftingPass::backward_input>);
  library.impl("lift_backward_filters", &run_lifting<Backend, LiftingPass::backward_filters>);
}

}  // namespace equipde
