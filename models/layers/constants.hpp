// Tensors that depend on a few numbers alone, made once for each type and device.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/InferenceMode.h>

#include <map>
#include <mutex>
#include <tuple>

namespace equipde {

/// `make()`, remembered under these arguments and the type of `make`. The result is shared, so it must not be
/// changed.
template <class Make>
[[nodiscard]] at::Tensor shared_constant(int orientations, int window, const at::TensorOptions& options,
                                         Make make) {
  using Key = std::tuple<int, int, at::ScalarType, at::DeviceType, at::DeviceIndex>;
  static std::mutex mutex;
  static auto& made = *new std::map<Key, at::Tensor>;  // Never freed, since CUDA may shut down first.
  const std::scoped_lock lock(mutex);
  at::Tensor& result = made[{orientations, window, options.dtype().toScalarType(), options.device().type(),
                             options.device().index()}];
  if (!result.defined()) {
    // It outlives the modes that the first caller is in, such as inference or tracing.
    const c10::InferenceMode usable_in_training(false);
    const c10::impl::ForceDispatchKeyGuard plain(c10::default_included_set, c10::default_excluded_set);
    result = make();
  }
  return result;
}

}  // namespace equipde
