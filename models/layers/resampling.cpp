#include "models/layers/resampling.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "data/error.hpp"
#include "models/layers/arguments.hpp"
#include "models/layers/circular_padding.hpp"

namespace equipde {
namespace {

using at::Tensor;

/// Applies an operation on tensors [batch, planes, y, x] to fields on the plane or the group.
template <class Operation>
Tensor on_planes(const Tensor& fields, Operation operation) {
  const Tensor planes = operation(fields.flatten(1, -3));
  return planes.unflatten_symint(1, fields.sym_sizes().slice(1, fields.dim() - 3));
}

Tensor interpolate(const Tensor& planes, const UpsamplingOptions& options) {
  const std::array sizes{planes.sym_size(2) * options.factor, planes.sym_size(3) * options.factor};
  return options.interpolation == Interpolation::nearest
             ? at::_upsample_nearest_exact2d_symint(planes, sizes, std::nullopt, std::nullopt)
             : at::upsample_bilinear2d_symint(planes, sizes, /*align_corners=*/false, std::nullopt,
                                              std::nullopt);
}

}  // namespace

void require_poolable(const FieldType& type, const PoolingOptions& options) {
  if (options.window < 1 || options.stride < 1) {
    throw InputError("spatial pooling",
                     fmt::format("needs a window and a stride of at least 1, not {} and {}", options.window,
                                 options.stride));
  }
  if (options.pooling == Pooling::max) require_pointwise(type, "max pooling");
}

Tensor pool_cells(const FieldType& type, const Tensor& fields, const PoolingOptions& options) {
  type.check(fields, "spatial pooling");
  require_window_fits(fields, options.window, /*padding=*/0, "spatial pooling");
  return on_planes(fields, [&](const Tensor& planes) {
    // Inductor needs every size for both axes, which the defaults are not.
    using Pair = std::array<std::int64_t, 2>;
    const Pair window{options.window, options.window}, stride{options.stride, options.stride};
    const Pair padding{0, 0}, dilation{1, 1};
    return options.pooling == Pooling::max ? at::max_pool2d(planes, window, stride, padding, dilation)
                                           : at::avg_pool2d(planes, window, stride, padding);
  });
}

void require_valid(const UpsamplingOptions& options) {
  if (options.factor >= 1) return;
  throw InputError("upsampling", fmt::format("needs a factor of at least 1, not {}", options.factor));
}

Tensor upsample(const FieldType& type, const Tensor& fields, const UpsamplingOptions& options) {
  type.check(fields, "upsampling");
  return on_planes(fields, [&](const Tensor& planes) {
    if (!options.circular) return interpolate(planes, options);
    const int margin = options.factor;
    return interpolate(pad_circularly(planes, 1), options)
        .slice(2, margin, -margin)
        .slice(3, margin, -margin)
        .contiguous();
  });
}

}  // namespace equipde
