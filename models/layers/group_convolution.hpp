// Convolution of scalar functions on R² ⋊ C_N, registered with LibTorch as equipde::convolve.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace equipde {

/// `FilterBasis` at every orientation: [N, functions, window, window]. Shared, so it must not be changed.
[[nodiscard]] at::Tensor turned_basis(int orientations, int window, const at::TensorOptions& options);

enum class ConvolutionMethod : std::uint8_t {
  automatic,  ///< Factored, except for shapes where dense was measured to be faster.
  factored,   ///< Basis filtering and a product for each frequency. Needs two or more orientations.
  dense,      ///< Expansion to one convolution of oneDNN or cuDNN.
};

/// With ψ(r, b) function b of `FilterBasis` at orientation r, and ⋆ correlation over the plane,
///
///   output[:, o, s] = Σ weights[o, c, s - r, b] · ψ(r, b) ⋆ input[:, c, r]    over c, r and b.
///
/// `input` is [batch, channels, N, y, x], with `padding` cells around it: zeros, or if `circular` its
/// periodic continuation, by half a window. Differentiable to any order in both tensors, in float32 and
/// float64. A GPU uses TF32 only if LibTorch's matrix products are set to.
[[nodiscard]] at::Tensor convolve(const at::Tensor& input, const at::Tensor& weights, int window, int padding,
                                  ConvolutionMethod method = ConvolutionMethod::automatic, int stride = 1,
                                  bool circular = false);

}  // namespace equipde
