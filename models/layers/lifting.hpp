// The lifting operator on tensors, registered with LibTorch as equipde::lift.
#pragma once

#include <ATen/core/Tensor.h>

namespace equipde {

/// Correlates `input` [batch, channels, height, width] with `filters` [n, channels, k, k], giving every
/// `stride`th row and column of [batch, n, height - k + 1, width - k + 1]. Differentiable to any order in
/// both, in float32 and float64.
[[nodiscard]] at::Tensor lift(const at::Tensor& input, const at::Tensor& filters, int stride = 1);

}  // namespace equipde
