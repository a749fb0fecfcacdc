// Lifting on the GPU. Threads run along the points of the whole batch, so reads and writes coalesce and
// blocks stay full for any image size.
#include "kernels/lifting.hpp"

#include <algorithm>

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/shared_memory.cuh"

namespace equipde::cuda {
namespace {

using Index = std::int64_t;

constexpr int block_threads = 256;

Index divide_up(Index count, Index divisor) { return (count + divisor - 1) / divisor; }

struct Images {
  int channels;
  int height;
  int width;

  [[nodiscard]] __host__ __device__ Index plane() const { return Index{height} * width; }
};

/// The forward pass and the input's gradient are one correlation. The latter runs from output to input, with
/// the filters transposed and turned by half a turn, and with zeros around its source and, for a stride,
/// between its cells.
struct Correlation {
  int batch;
  int window;
  int stride;
  Images source;
  Images target;
};

/// A thread sums one point of `group` target channels in registers, so that each value read serves them all.
/// The block stages those channels' weights in shared memory, one source channel at a time.
template <class T, int group, bool backward>
__global__ void __launch_bounds__(block_threads)
    correlate(Correlation pass, const T* __restrict__ source, const T* __restrict__ filters,
              T* __restrict__ target) {
  T* weights = shared_memory<T>();  // [tap][member of the group]
  const int area = pass.window * pass.window;
  const int padding = backward ? pass.window - 1 : 0;
  const int first_channel = blockIdx.y * group;
  const Index point = Index{blockIdx.x} * block_threads + threadIdx.x;
  const Index image = point / pass.target.plane();
  const Index in_plane = point % pass.target.plane();
  const int step = backward ? 1 : pass.stride;
  const int top = static_cast<int>(in_plane / pass.target.width) * step - padding;
  const int left = static_cast<int>(in_plane % pass.target.width) * step - padding;
  // The source's row or column at a tap's position, or -1 at a zero.
  const auto cell_at = [&](int position, int cells) {
    if (!backward) return position;
    if (position < 0 || position > (cells - 1) * pass.stride) return -1;
    if (pass.stride == 1) return position;
    return position % pass.stride == 0 ? position / pass.stride : -1;
  };
  const bool active = image < pass.batch;

  T sums[group] = {};
  for (int from = 0; from < pass.source.channels; ++from) {
    __syncthreads();
    for (int slot = threadIdx.x; slot < area * group; slot += block_threads) {
      const int to = first_channel + slot % group;
      const int tap = slot / group;
      const Index index = backward ? (Index{from} * pass.target.channels + to) * area + (area - 1 - tap)
                                   : (Index{to} * pass.source.channels + from) * area + tap;
      weights[slot] = to < pass.target.channels ? filters[index] : T{0};
    }
    __syncthreads();
    if (!active) continue;
    const T* plane = source + (image * pass.source.channels + from) * pass.source.plane();
    for (int j = 0; j < pass.window; ++j) {
      const int y = cell_at(top + j, pass.source.height);
      if (backward && y < 0) continue;
      for (int i = 0; i < pass.window; ++i) {
        const int x = cell_at(left + i, pass.source.width);
        if (backward && x < 0) continue;
        const T value = plane[Index{y} * pass.source.width + x];
#pragma unroll
        for (int member = 0; member < group; ++member) {
          sums[member] += weights[(j * pass.window + i) * group + member] * value;
        }
      }
    }
  }
#pragma unroll
  for (int member = 0; member < group; ++member) {
    const int to = first_channel + member;
    if (active && to < pass.target.channels) {
      target[(image * pass.target.channels + to) * pass.target.plane() + in_plane] = sums[member];
    }
  }
}

template <class T, bool backward>
void launch_correlation(const Correlation& pass, const T* source, const T* filters, T* target,
                        cudaStream_t stream) {
  constexpr int wide_group = 8;
  const int group = pass.target.channels > 2 ? wide_group : 1;
  const dim3 grid(divide_up(pass.batch * pass.target.plane(), block_threads),
                  divide_up(pass.target.channels, group));
  launch(group == 1 ? &correlate<T, 1, backward> : &correlate<T, wide_group, backward>,
         {grid, block_threads, sizeof(T) * pass.window * pass.window * group, stream}, pass, source, filters,
         target);
}

// The filters' gradient is a [filter, point] by [point, tap] product with very many points. A block takes a
// tile of the result over one slice of the points, and a second kernel adds the slices in order.
constexpr int tile = 32;
constexpr int tile_stride = tile + 1;  // Keeps a column's entries in different banks.
constexpr int warps = block_threads / tile;

Index slice_points(const LiftingShape& shape) {
  constexpr Index blocks_to_fill_device = 1024;
  constexpr Index fewest_points = 4 * tile;
  const Index tiles = divide_up(shape.filters, tile) * divide_up(shape.taps(), tile);
  const Index slices = divide_up(blocks_to_fill_device, tiles);
  return std::max(fewest_points, divide_up(shape.points(), slices * tile) * tile);
}

template <class T>
__global__ void __launch_bounds__(block_threads)
    sum_slices_of_points(Correlation pass, Index points_per_slice, const T* __restrict__ output_gradient,
                         const T* __restrict__ input, T* __restrict__ slice_sums) {
  T* gradients = shared_memory<T>();            // [filter][point]
  T* windows = gradients + tile * tile_stride;  // [tap][point]
  constexpr int rows_per_thread = tile / warps;
  const int lane = threadIdx.x % tile;
  const int warp = threadIdx.x / tile;
  const int area = pass.window * pass.window;
  const int taps = pass.source.channels * area;
  const int filters = pass.target.channels;
  const int first_filter = blockIdx.y * tile;
  const int first_tap = blockIdx.z * tile;

  Index tap_offsets[rows_per_thread];
#pragma unroll
  for (int n = 0; n < rows_per_thread; ++n) {
    const int tap = first_tap + warp + n * warps;
    tap_offsets[n] = tap / area * pass.source.plane() + Index{tap % area / pass.window} * pass.source.width +
                     tap % pass.window;
  }

  T sums[rows_per_thread] = {};
  for (Index step = 0; step < points_per_slice; step += tile) {
    const Index point = blockIdx.x * points_per_slice + step + lane;
    const Index image = point / pass.target.plane();
    const Index in_plane = point % pass.target.plane();
    const Index corner =
        image * pass.source.channels * pass.source.plane() +
        (in_plane / pass.target.width * pass.source.width + in_plane % pass.target.width) * pass.stride;
    const bool active = image < pass.batch;
#pragma unroll
    for (int n = 0; n < rows_per_thread; ++n) {
      const int row = warp + n * warps;
      const Index gradient_index = (image * filters + first_filter + row) * pass.target.plane() + in_plane;
      gradients[row * tile_stride + lane] =
          active && first_filter + row < filters ? output_gradient[gradient_index] : T{0};
      windows[row * tile_stride + lane] =
          active && first_tap + row < taps ? input[corner + tap_offsets[n]] : T{0};
    }
    __syncthreads();
    for (int k = 0; k < tile; ++k) {
      const T value = windows[lane * tile_stride + k];
#pragma unroll
      for (int n = 0; n < rows_per_thread; ++n) {
        sums[n] += gradients[(warp + n * warps) * tile_stride + k] * value;
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int n = 0; n < rows_per_thread; ++n) {
    const int filter = first_filter + warp + n * warps;
    if (filter < filters && first_tap + lane < taps) {
      slice_sums[(Index{blockIdx.x} * filters + filter) * taps + first_tap + lane] = sums[n];
    }
  }
}

template <class T>
__global__ void __launch_bounds__(block_threads)
    add_slices(Index size, Index slices, const T* __restrict__ slice_sums, T* __restrict__ total) {
  const Index index = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (index >= size) return;
  T sum = 0;
  for (Index slice = 0; slice < slices; ++slice) sum += slice_sums[slice * size + index];
  total[index] = sum;
}

Correlation forward_pass(const LiftingShape& shape) {
  return {shape.batch,
          shape.window,
          shape.stride,
          {shape.channels, shape.height, shape.width},
          {shape.filters, shape.output_height(), shape.output_width()}};
}

}  // namespace

template <class T>
void lift(const LiftingShape& shape, std::span<const T> input, std::span<const T> filters,
          std::span<T> output, cudaStream_t stream) {
  launch_correlation<T, false>(forward_pass(shape), input.data(), filters.data(), output.data(), stream);
}

template <class T>
void lift_backward_input(const LiftingShape& shape, std::span<const T> output_gradient,
                         std::span<const T> filters, std::span<T> input_gradient, cudaStream_t stream) {
  Correlation pass = forward_pass(shape);
  std::swap(pass.source, pass.target);
  launch_correlation<T, true>(pass, output_gradient.data(), filters.data(), input_gradient.data(), stream);
}

std::int64_t lifting_workspace_size(const LiftingShape& shape) {
  return divide_up(shape.points(), slice_points(shape)) * shape.filters_size();
}

template <class T>
void lift_backward_filters(const LiftingShape& shape, std::span<const T> output_gradient,
                           std::span<const T> input, std::span<T> filters_gradient, std::span<T> workspace,
                           cudaStream_t stream) {
  const Index slices = divide_up(shape.points(), slice_points(shape));
  const dim3 tiles(slices, divide_up(shape.filters, tile), divide_up(shape.taps(), tile));
  launch(sum_slices_of_points<T>, {tiles, block_threads, 2 * sizeof(T) * tile * tile_stride, stream},
         forward_pass(shape), slice_points(shape), output_gradient.data(), input.data(), workspace.data());
  launch(add_slices<T>, {dim3(divide_up(shape.filters_size(), block_threads)), block_threads, 0, stream},
         shape.filters_size(), slices, workspace.data(), filters_gradient.data());
}

template void lift(const LiftingShape&, std::span<const float>, std::span<const float>, std::span<float>,
                   cudaStream_t);
template void lift(const LiftingShape&, std::span<const double>, std::span<const double>, std::span<double>,
                   cudaStream_t);
template void lift_backward_input(const LiftingShape&, std::span<const float>, std::span<const float>,
                                  std::span<float>, cudaStream_t);
template void lift_backward_input(const LiftingShape&, std::span<const double>, std::span<const double>,
                                  std::span<double>, cudaStream_t);
template void lift_backward_filters(const LiftingShape&, std::span<const float>, std::span<const float>,
                                    std::span<float>, std::span<float>, cudaStream_t);
template void lift_backward_filters(const LiftingShape&, std::span<const double>, std::span<const double>,
                                    std::span<double>, std::span<double>, cudaStream_t);

}  // namespace equipde::cuda
