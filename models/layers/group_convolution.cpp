#include "models/layers/group_convolution.hpp"

#include <ATen/ATen.h>

#include <map>
#include <mutex>

#include "kernels/filter_basis.hpp"

namespace equipde {

using at::Tensor;

Tensor turned_basis(int orientations, int window, const at::TensorOptions& options) {
  static std::mutex mutex;
  static auto& cache = *new std::map<std::tuple<int, int, at::ScalarType, std::string>, Tensor>;
  const std::scoped_lock lock(mutex);
  Tensor& result = cache[{orientations, window, options.dtype().toScalarType(), options.device().str()}];
  if (!result.defined()) {
    const c10::InferenceMode usable_in_training(false);
    const FilterBasis basis(orientations, window);
    std::vector<Tensor> turns;
    for (int n = 0; n < orientations; ++n) turns.push_back(at::tensor(basis.turned(n)));
    result = at::stack(turns).view({orientations, -1, window, window}).to(options);
  }
  return result;
}

Tensor convolve(const Tensor& input, const Tensor& weights, std::int64_t window, std::int64_t padding) {
  const std::int64_t n = input.size(2);
  const Tensor steps = at::arange(n, weights.options().dtype(at::kLong));
  const Tensor shifted =
      weights.index_select(2, (steps.unsqueeze(1) - steps).remainder(n).flatten()).unflatten(2, {n, n});
  const Tensor filters =
      at::einsum("ocsrb,rbyx->oscryx", {shifted, turned_basis(n, window, weights.options())});
  return at::conv2d(input.flatten(1, 2), filters.flatten(2, 3).flatten(0, 1), {}, 1, padding)
      .unflatten(1, {-1, n});
}

}  // namespace equipde
