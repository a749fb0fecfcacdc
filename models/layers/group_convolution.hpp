// Convolution of scalar functions on R² ⋊ C_N, registered with LibTorch as equipde::convolve.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace equipde {

/// `FilterBasis` at every orientation: [N, functions, window, window]. Shared, so not to be changed.
[[nodiscard]] at::Tensor turned_basis(int orientations, int window, const at::TensorOptions& options);

/// With ψ(r, b) the basis function b at orientation r, and ⋆ correlation over the plane,
///
///   output[:, o, s] = Σ weights[o, c, s - r, b] · ψ(r, b) ⋆ input[:, c, r]    over c, r and b.
///
/// `input` is [batch, channels, N, y, x], with `padding` zeros around it. Differentiable to any order in both
/// tensors, in float32 and float64.
[[nodiscard]] at::Tensor convolve(const at::Tensor& input, const at::Tensor& weights, std::int64_t window,
                                  std::int64_t padding);

}  // namespace equipde
