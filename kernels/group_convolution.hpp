// Convolution of scalar functions on R² ⋊ C_N, and its two gradients, factored as in spectral_plan.hpp.
//
//   output[n, o, s] = Σ weights[o, c, s - r, b] · ψ(r, b) ⋆ input[n, c, r]    over c, r and b
//
// ψ(r, b) is function b of `FilterBasis` at orientation r, and ⋆ is correlation over the plane. Arrays are
// dense and row-major, no extent is zero, and N is at least 2. T is float or double. Results are overwritten,
// and their bits do not depend on the thread count or on scheduling.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/filter_basis.hpp"

namespace equipde {

struct ConvolutionShape {
  int batch = 1;
  int inputs = 1;  ///< Channels.
  int outputs = 1;
  int orientations = 2;
  int height = 1;  ///< Of the input.
  int width = 1;
  int window = 1;   ///< Odd.
  int padding = 0;  ///< Cells on each side of the input, fewer than `window`.
  int stride = 1;   ///< From one window to the next, along both axes.
  /// Whether the padding continues the input periodically, in place of zeros. It is then `window` / 2 cells,
  /// and no wider than the input.
  bool circular = false;

  [[nodiscard]] constexpr int output_height() const { return (height + 2 * padding - window) / stride + 1; }
  [[nodiscard]] constexpr int output_width() const { return (width + 2 * padding - window) / stride + 1; }
  [[nodiscard]] std::int64_t input_plane() const { return std::int64_t{height} * width; }
  [[nodiscard]] constexpr std::int64_t output_plane() const {
    return std::int64_t{output_height()} * output_width();
  }

  /// Output points in the whole batch.
  [[nodiscard]] std::int64_t points() const { return batch * output_plane(); }

  [[nodiscard]] std::int64_t input_size() const { return input_plane() * batch * inputs * orientations; }
  [[nodiscard]] std::int64_t output_size() const { return points() * outputs * orientations; }
  [[nodiscard]] std::int64_t weights_size() const {
    return std::int64_t{outputs} * inputs * orientations * ring_functions(window / 2);
  }

  /// The convolution from the output's gradient to the input's, if the stride is 1.
  [[nodiscard]] ConvolutionShape transposed() const {
    return {
        batch, outputs, inputs, orientations, output_height(), output_width(), window, window - 1 - padding,
        1,     circular};
  }
};

namespace cpu {

template <class T>
void convolve(const ConvolutionShape& shape, std::span<const T> input, std::span<const T> weights,
              std::span<T> output);

template <class T>
void convolve_backward_input(const ConvolutionShape& shape, std::span<const T> output_gradient,
                             std::span<const T> weights, std::span<T> input_gradient);

template <class T>
void convolve_backward_weights(const ConvolutionShape& shape, std::span<const T> output_gradient,
                               std::span<const T> input, std::span<T> weights_gradient);

}  // namespace cpu
}  // namespace equipde
