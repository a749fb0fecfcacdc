// Tensors that depend on a layer's settings alone.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/InferenceMode.h>

#include <map>
#include <mutex>
#include <tuple>
#include <vector>

namespace equipde {

// These three are operators, so a traced graph makes them again and no values need be there to trace it. Each
// is on the device of `like`, and has its type unless it holds indices.
[[nodiscard]] at::Tensor constant(const std::vector<std::int64_t>& indices, const at::Tensor& like);
[[nodiscard]] at::Tensor constant(const std::vector<double>& values, const at::Tensor& like);
/// A copy of `turned_basis`.
[[nodiscard]] at::Tensor constant_basis(int orientations, int window, const at::Tensor& like);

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
