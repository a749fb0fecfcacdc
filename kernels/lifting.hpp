// Lifting: correlation of images with a bank of filters, one per orientation, and its two gradients.
//
//   output[b, n, y, x] = Σ filters[n, c, j, i] · input[b, c, stride · y + j, stride · x + i]    over c, j and
//   i
//
// Arrays are dense and row-major, and no extent is zero. The output covers the points whose whole window lies
// in the input, so the caller pads in whatever way its walls need. T is float or double. Results are
// overwritten, never added to, and their bits do not depend on the thread count or on scheduling.
#pragma once

#include <cstdint>
#include <span>

struct CUstream_st;

namespace equipde {

struct LiftingShape {
  int batch = 1;
  int channels = 1;
  int height = 1;  ///< Of the input.
  int width = 1;
  int filters = 1;
  int window = 1;  ///< A filter's side.
  int stride = 1;

  [[nodiscard]] int output_height() const { return (height - window) / stride + 1; }
  [[nodiscard]] int output_width() const { return (width - window) / stride + 1; }

  /// Weights in one filter.
  [[nodiscard]] int taps() const { return channels * window * window; }

  /// Output points in the whole batch.
  [[nodiscard]] std::int64_t points() const { return std::int64_t{batch} * output_height() * output_width(); }

  [[nodiscard]] std::int64_t input_size() const { return std::int64_t{batch} * channels * height * width; }
  [[nodiscard]] std::int64_t filters_size() const { return std::int64_t{filters} * taps(); }
  [[nodiscard]] std::int64_t output_size() const { return points() * filters; }
};

namespace cpu {

template <class T>
void lift(const LiftingShape& shape, std::span<const T> input, std::span<const T> filters,
          std::span<T> output);

template <class T>
void lift_backward_input(const LiftingShape& shape, std::span<const T> output_gradient,
                         std::span<const T> filters, std::span<T> input_gradient);

template <class T>
void lift_backward_filters(const LiftingShape& shape, std::span<const T> output_gradient,
                           std::span<const T> input, std::span<T> filters_gradient);

}  // namespace cpu

// The same on device memory, queued on `stream`.
namespace cuda {

template <class T>
void lift(const LiftingShape& shape, std::span<const T> input, std::span<const T> filters,
          std::span<T> output, CUstream_st* stream);

template <class T>
void lift_backward_input(const LiftingShape& shape, std::span<const T> output_gradient,
                         std::span<const T> filters, std::span<T> input_gradient, CUstream_st* stream);

/// Elements of scratch memory that `lift_backward_filters` needs.
[[nodiscard]] std::int64_t lifting_workspace_size(const LiftingShape& shape);

template <class T>
void lift_backward_filters(const LiftingShape& shape, std::span<const T> output_gradient,
                           std::span<const T> input, std::span<T> filters_gradient, std::span<T> workspace,
                           CUstream_st* stream);

}  // namespace cuda
}  // namespace equipde
