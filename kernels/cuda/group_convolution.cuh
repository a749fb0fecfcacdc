// The kernels around a group convolution's matrix products. Threads run along points or weights, so that
// reads and writes coalesce.
#pragma once

#include <cstdint>

#include "kernels/cuda/shared_memory.cuh"
#include "kernels/group_convolution.hpp"
#include "kernels/spectral_plan.hpp"

namespace equipde::cuda::convolution {

using Index = std::int64_t;

inline constexpr int block_threads = 128;
inline constexpr int any_window = 0;

/// A `SpectralPlan` on the device.
template <class T>
struct Tables {
  int orientations;
  int functions;
  int products;
  const Route* routes;
  const T* basis;
  const T* analysis;
  const T* synthesis;
  const T* weight_map;
  const T* transposed_weight_map;
};

/// Values by point, channel and row, with the points in groups such as images.
template <class T>
struct Planes {
  T* values;
  Index first_point;
  Index group_points;
  Index group_stride;
  Index channel_stride;
  Index row_stride;
  Index period = 0;  ///< If not 0, a group's points are those of a periodic image of this size,
  Index shift = 0;   ///< from this point on.

  [[nodiscard]] __device__ T* first_row(Index point, Index channel) const {
    const Index index = first_point + point;
    const Index in_group = period == 0 ? index % group_points : (index % group_points + shift) % period;
    return values + index / group_points * group_stride + in_group + channel * channel_stride;
  }
};

/// A tile's points. Those from `count` up to `padded_count` get zeros.
struct PointRange {
  Index count;
  Index padded_count;
};

template <class T>
struct Mixing {
  const T* matrix;
  int rows;
  int columns;
  int row_stride;
  int column_stride;
};

__device__ inline Index thread_index() { return Index{blockIdx.x} * block_threads + threadIdx.x; }

/// target = matrix · source, at each point of channel blockIdx.y.
template <class T>
__global__ void __launch_bounds__(block_threads)
    mix_rows(Mixing<T> mixing, PointRange points, Planes<const T> source, Planes<T> target) {
  constexpr int together = 4;  // Rows that share each value read.
  const Index point = thread_index();
  if (point >= points.padded_count) return;
  const int columns = point < points.count ? mixing.columns : 0;
  const T* __restrict__ from = source.first_row(columns > 0 ? point : 0, blockIdx.y);
  T* __restrict__ to = target.first_row(point, blockIdx.y);
  for (int first = 0; first < mixing.rows; first += together) {
    T sums[together] = {};
    for (int column = 0; column < columns; ++column) {
      const T value = from[column * source.row_stride];
#pragma unroll
      for (int n = 0; n < together; ++n) {
        const int row = first + n < mixing.rows ? first + n : first;
        sums[n] += mixing.matrix[row * mixing.row_stride + column * mixing.column_stride] * value;
      }
    }
#pragma unroll
    for (int n = 0; n < together; ++n) {
      if (first + n < mixing.rows) to[(first + n) * target.row_stride] = sums[n];
    }
  }
}

/// The rows of padding that a spectrum holds on each side of an image. Zeros need none.
__host__ __device__ inline int held_margin(const ConvolutionShape& shape) {
  return shape.circular ? shape.padding : 0;
}

/// The spectrum of the input rows under a tile: [channel, plane, point from `first_input` on].
template <class T>
struct Spectrum {
  const T* values;
  Index first_input;
  Index inputs;
};

/// Correlates frequency blockIdx.z of channel blockIdx.y with the basis. A row of `responses` is a product,
/// and its channel is channel · functions + function. A fixed window is held in registers.
template <class T, int fixed_window>
__global__ void __launch_bounds__(block_threads)
    respond(ConvolutionShape shape, Tables<T> tables, Index first_point, PointRange points,
            Spectrum<T> spectrum, Planes<T> responses) {
  constexpr bool fixed = fixed_window != any_window;
  const int window = fixed ? fixed_window : shape.window;
  const int area = window * window;
  const int functions = ring_functions(window / 2);
  const T* basis = tables.basis;
  if constexpr (fixed) {
    for (int n = threadIdx.x; n < functions * area; n += block_threads) shared_memory<T>()[n] = basis[n];
    __syncthreads();
    basis = shared_memory<T>();
  }
  if (thread_index() >= points.padded_count) return;

  const int frequency = blockIdx.z;
  const bool is_complex = 2 * frequency % tables.orientations != 0;
  const Index point = first_point + thread_index();
  const Index cell = point % shape.output_plane();
  const int height = shape.height + 2 * held_margin(shape);
  const int top =
      static_cast<int>(cell / shape.output_width()) * shape.stride - shape.padding + held_margin(shape);
  const int left = static_cast<int>(cell % shape.output_width()) * shape.stride - shape.padding;
  const Index plane = Index{blockIdx.y} * tables.orientations + (frequency == 0 ? 0 : 2 * frequency - 1);
  const Index top_row = plane * spectrum.inputs - spectrum.first_input +
                        (point / shape.output_plane() * height + top) * shape.width;
  struct Value {
    T re, im;
  };
  const auto read = [&](int tap) {
    const int y = top + tap / window;
    int x = left + tap % window;
    if (shape.circular) x += x < 0 ? shape.width : x >= shape.width ? -shape.width : 0;
    if (thread_index() >= points.count || y < 0 || y >= height || x < 0 || x >= shape.width) return Value{};
    const T* value = spectrum.values + (top_row + Index{tap / window} * shape.width + x);
    return Value{value[0], is_complex ? value[spectrum.inputs] : T{0}};
  };
  Value held[fixed ? fixed_window * fixed_window : 1] = {};
  if constexpr (fixed) {
#pragma unroll
    for (int tap = 0; tap < area; ++tap) held[tap] = read(tap);
  }
  const auto at = [&](int tap) { return fixed ? held[tap] : read(tap); };

  T* __restrict__ first_row = responses.first_row(thread_index(), Index{blockIdx.y} * functions);
  const auto send = [&](int function, T re, T im) {
    const Route route = tables.routes[frequency * functions + function];
    const auto store = [&](int row, T value) {
      if (row < 0) return;
      first_row[row / functions * responses.row_stride + row % functions * responses.channel_stride] = value;
    };
    store(route.real, re);
    store(route.imaginary, route.sign * im);
    store(route.sum, re + route.sign * im);
  };
  const Value centre = at(area / 2);
  send(0, centre.re, centre.im);
#pragma unroll
  for (int function = 1; function < functions; ++function) {
    const int harmonic = harmonic_of(function);
    if (harmonic < 0) continue;
    // Half a turn changes at most a function's sign, so half of it meets the folded window.
    const T parity = harmonic % 2 == 0 ? 1 : -1;
    Value cos{}, sin{};
#pragma unroll
    for (int tap = 0; tap < area / 2; ++tap) {
      const Value near = at(tap), far = at(area - 1 - tap);
      const Value folded{near.re + parity * far.re, near.im + parity * far.im};
      const T cos_weight = basis[function * area + tap];
      cos = {cos.re + cos_weight * folded.re, cos.im + cos_weight * folded.im};
      if (harmonic == 0) continue;
      const T sin_weight = basis[(function + 1) * area + tap];
      sin = {sin.re + sin_weight * folded.re, sin.im + sin_weight * folded.im};
    }
    send(function, cos.re - sin.im, cos.im + sin.re);
    if (harmonic > 0) send(function + 1, cos.re + sin.im, cos.im - sin.re);
  }
}

/// Copies the output of `shape` to where its windows lie in the output of `unstrided`, between zeros.
template <class T>
__global__ void __launch_bounds__(block_threads)
    undo_stride(ConvolutionShape shape, ConvolutionShape unstrided, Index size, const T* __restrict__ source,
                T* __restrict__ target) {
  if (thread_index() >= size) return;
  const Index plane = thread_index() / unstrided.output_plane();
  const Index y = thread_index() % unstrided.output_plane() / unstrided.output_width();
  const Index x = thread_index() % unstrided.output_width();
  const Index cell = y / shape.stride * shape.output_width() + x / shape.stride;
  target[thread_index()] =
      y % shape.stride == 0 && x % shape.stride == 0 ? source[plane * shape.output_plane() + cell] : T{0};
}

/// Spectral weights, [product, output, input, function], for product blockIdx.y.
template <class T>
__global__ void __launch_bounds__(block_threads)
    pack_weights(ConvolutionShape shape, Tables<T> tables, bool transposed, const T* __restrict__ weights,
                 T* __restrict__ packed) {
  const int n = tables.orientations;
  const Index size = Index{shape.outputs} * shape.inputs * tables.functions;
  if (thread_index() >= size) return;
  const int function = static_cast<int>(thread_index() % tables.functions);
  Index pair = thread_index() / tables.functions;
  if (transposed) pair = pair % shape.inputs * shape.outputs + pair / shape.inputs;
  const int harmonic = harmonic_of(function);
  const T* map = (transposed ? tables.transposed_weight_map : tables.weight_map) +
                 (function * tables.products + blockIdx.y) * 2 * n;
  const T* first = weights + pair * n * tables.functions + function - (harmonic < 0);
  T sum = 0;
  for (int part = 0; part <= (harmonic != 0); ++part) {
    for (int step = 0; step < n; ++step) sum += map[part * n + step] * first[step * tables.functions + part];
  }
  packed[blockIdx.y * size + thread_index()] = sum;
}

/// The transpose of `pack_weights`, applied to the sum of `packed`, [product, slice, ...], over its slices.
template <class T>
__global__ void __launch_bounds__(block_threads)
    unpack_weights(ConvolutionShape shape, Tables<T> tables, Index slices, const T* __restrict__ packed,
                   T* __restrict__ weights) {
  const int n = tables.orientations;
  const Index size = Index{shape.outputs} * shape.inputs * tables.functions;
  if (thread_index() >= size * n) return;
  const int own = static_cast<int>(thread_index() % tables.functions);
  const int harmonic = harmonic_of(own);
  const int source = static_cast<int>(thread_index() / tables.functions % n) + (harmonic < 0 ? n : 0);
  const T* first = packed + thread_index() / tables.functions / n * tables.functions;
  T sum = 0;
  for (int function = own - (harmonic < 0); function <= own + (harmonic > 0); ++function) {
    for (int product = 0; product < tables.products; ++product) {
      T total = 0;
      for (Index slice = 0; slice < slices; ++slice)
        total += first[(product * slices + slice) * size + function];
      sum += tables.weight_map[(function * tables.products + product) * 2 * n + source] * total;
    }
  }
  weights[thread_index()] = sum;
}

}  // namespace equipde::cuda::convolution
