// The periodic continuation of tensors [batch, planes, y, x], and its transpose.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/pad.h>

namespace equipde {

/// `margin` is no more than the height and the width.
[[nodiscard]] inline at::Tensor pad_circularly(const at::Tensor& planes, int margin) {
  return at::pad(planes, {margin, margin, margin, margin}, "circular");
}

/// Adds the margins onto the cells that they repeat. Overwrites `padded`, and gives a view of it.
[[nodiscard]] inline at::Tensor fold_circularly(at::Tensor padded, int margin) {
  for (const int axis : {2, 3}) {
    const std::int64_t cells = padded.size(axis) - 2 * margin;
    padded.narrow(axis, cells, margin).add_(padded.narrow(axis, 0, margin));
    padded.narrow(axis, margin, margin).add_(padded.narrow(axis, cells + margin, margin));
    padded = padded.narrow(axis, margin, cells);
  }
  return padded;
}

}  // namespace equipde
