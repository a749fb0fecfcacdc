#include "models/layers/dense_convolution.hpp"

#include <ATen/ATen.h>

#include <optional>

#include "kernels/filter_basis.hpp"
#include "models/layers/circular_padding.hpp"
#include "models/layers/constants.hpp"
#include "models/layers/group_convolution.hpp"

namespace equipde {
namespace {

using at::Tensor;

/// s - r for each pair [r, s].
Tensor orientation_differences(int orientations, const Tensor& like) {
  return shared_constant(orientations, 0, like.options(), [&] {
    const Tensor steps = at::arange(orientations, like.options().dtype(at::kLong));
    return (steps - steps.unsqueeze(1)).remainder(orientations).flatten();
  });
}

/// [output · s, input · r, y, x]
Tensor expand_filters(const ConvolutionShape& shape, const Tensor& weights) {
  const int n = shape.orientations;
  Tensor filters = weights;
  if (n > 1) {
    const Tensor by_difference = weights.permute({2, 0, 1, 3}).flatten(1, 2);
    const Tensor by_pair = by_difference.index_select(0, orientation_differences(n, weights));
    filters = by_pair.view({n, -1, weights.size(3)})
                  .bmm(turned_basis(n, shape.window, weights.options()).flatten(2))
                  .view({n, n, shape.outputs, shape.inputs, -1})
                  .permute({2, 1, 3, 0, 4});
  }
  return filters.reshape({shape.outputs * n, shape.inputs * n, shape.window, shape.window});
}

/// The transpose of `expand_filters`.
Tensor contract_filters(const ConvolutionShape& shape, const Tensor& filters) {
  const int n = shape.orientations;
  const int area = shape.window * shape.window;
  if (n == 1) return filters.reshape({shape.outputs, shape.inputs, 1, area});
  const Tensor by_pair = filters.reshape({shape.outputs, n, shape.inputs, n, area})
                             .permute({3, 1, 0, 2, 4})
                             .reshape({n, -1, area})
                             .bmm(turned_basis(n, shape.window, filters.options()).flatten(2).mT())
                             .view({n * n, shape.outputs, shape.inputs, -1});
  return at::zeros_like(by_pair.slice(0, 0, n))
      .index_add_(0, orientation_differences(n, filters), by_pair)
      .permute({1, 2, 0, 3})
      .contiguous();
}

std::mutex& precision_mutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

Tf32OnlyIfAsked::Tf32OnlyIfAsked()
    : lock_(precision_mutex()),
      saved_(at::globalContext().float32Precision(at::Float32Backend::CUDA, at::Float32Op::CONV)) {
  using enum at::Float32Precision;
  const bool asked =
      at::globalContext().float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL) == TF32;
  at::globalContext().setFloat32Precision(at::Float32Backend::CUDA, at::Float32Op::CONV, asked ? TF32 : IEEE);
}

Tf32OnlyIfAsked::~Tf32OnlyIfAsked() {
  at::globalContext().setFloat32Precision(at::Float32Backend::CUDA, at::Float32Op::CONV, saved_);
}

Tensor turned_basis(int orientations, int window, const at::TensorOptions& options) {
  return shared_constant(orientations, window, options, [&] {
    const FilterBasis basis(orientations, window);
    std::vector<Tensor> turns(orientations);
    for (int n = 0; n < orientations; ++n) turns[n] = at::tensor(basis.turned(n)).view({-1, window, window});
    return at::stack(turns).to(options);
  });
}

Tensor convolve_densely(Pass pass, const ConvolutionShape& shape, const Tensor& first, const Tensor& second) {
  std::optional<Tf32OnlyIfAsked> precision;
  if (first.is_cuda()) precision.emplace();
  const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
  const int n = shape.orientations;
  const int margin = shape.circular ? shape.padding : 0;
  const int zeros = shape.padding - margin;
  const auto planes_of = [&](const Tensor& input) {
    return margin > 0 ? pad_circularly(input.flatten(1, 2), margin) : input.flatten(1, 2);
  };
  if (pass == Pass::forward) {
    return at::conv2d(planes_of(first), expand_filters(shape, second), {}, shape.stride, zeros)
        .unflatten(1, {-1, n});
  }
  // Only the sizes of the tensor whose gradient is wanted are read.
  const auto sized = [&](at::IntArrayRef sizes) { return first.new_empty({1}).expand(sizes); };
  const bool to_input = pass == Pass::backward_input;
  const auto gradients = at::convolution_backward(
      first.flatten(1, 2),
      to_input ? sized({shape.batch, shape.inputs * n, shape.height + 2 * margin, shape.width + 2 * margin})
               : planes_of(second),
      to_input ? expand_filters(shape, second)
               : sized({shape.outputs * n, shape.inputs * n, shape.window, shape.window}),
      std::nullopt, {shape.stride, shape.stride}, {zeros, zeros}, {1, 1}, /*transposed=*/false, {0, 0}, 1,
      {to_input, !to_input, false});
  return to_input ? fold_circularly(std::get<0>(gradients), margin).unflatten(1, {-1, n})
                  : contract_filters(shape, std::get<1>(gradients));
}

}  // namespace equipde
