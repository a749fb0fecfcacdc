// The passes of kernels/group_convolution.hpp on device memory. The caller brings the memory and cuBLAS.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/group_convolution.hpp"

struct CUstream_st;

namespace equipde::cuda {

/// result = left · right for each of `batch` dense row-major matrices, which lie at these offsets in the
/// workspace.
struct BatchedProduct {
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
  std::int64_t left;
  std::int64_t right;
  std::int64_t result;
  bool right_is_transposed = false;  ///< It is then stored as [columns, depth].
  bool add = false;                  ///< To the result, instead of overwriting it.
};

template <class T>
struct ConvolutionContext {
  const std::byte* tables;  ///< A copy of `convolution_tables` on the device.
  /// Called once. Gives this many elements, which must last until the pass has run.
  std::function<T*(std::int64_t)> allocate_workspace;
  std::function<void(const BatchedProduct&)> multiply;  ///< Queues it on `stream`.
  CUstream_st* stream = nullptr;
  /// Points are taken in tiles with about this many responses, which bounds the workspace.
  std::int64_t tile_responses = 32 << 20;
};

template <class T>
[[nodiscard]] std::vector<std::byte> convolution_tables(int orientations, int window);

template <class T>
void convolve(const ConvolutionShape& shape, std::span<const T> input, std::span<const T> weights,
              std::span<T> output, const ConvolutionContext<T>& context);

template <class T>
void convolve_backward_input(const ConvolutionShape& shape, std::span<const T> output_gradient,
                             std::span<const T> weights, std::span<T> input_gradient,
                             const ConvolutionContext<T>& context);

template <class T>
void convolve_backward_weights(const ConvolutionShape& shape, std::span<const T> output_gradient,
                               std::span<const T> input, std::span<T> weights_gradient,
                               const ConvolutionContext<T>& context);

}  // namespace equipde::cuda
