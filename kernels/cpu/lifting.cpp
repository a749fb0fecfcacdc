// Lifting on the CPU. Output points are taken in tiles that run on across rows and images, so SIMD lanes stay
// full for any image size, down to the single points that the compact network trains on. A tile's windows are
// gathered into a matrix that stays in cache, and each pass is one small product with it.
#include "kernels/lifting.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/small_product.hpp"

namespace equipde::cpu {
namespace {

using Index = std::int64_t;

constexpr int tile_points = 64;

/// A zeroed row-major matrix whose rows are whole vectors.
template <class T>
class PaddedMatrix {
 public:
  PaddedMatrix(int rows, int columns)
      : rows_(rows), stride_(round_up(columns, most_lanes)), values_(allocate<T>(Index{rows} * stride_)) {
    std::fill_n(row(0), Index{rows} * stride_, T{0});
  }

  [[nodiscard]] T* row(Index index) const { return values_.get() + index * stride_; }

  /// Over the first `depth` columns of `left` and rows of `right`.
  void set_to_product(const PaddedMatrix& left, const PaddedMatrix& right, int depth) {
    multiply({rows_, depth, stride_}, {left.row(0), left.stride_}, {right.row(0), right.stride_},
             {row(0), stride_});
  }

 private:
  int rows_;
  int stride_;
  std::shared_ptr<T> values_;
};

/// The part of a tile that lies in one output row.
struct Run {
  int position;  ///< In the tile.
  int length;
  int top;       ///< The input row where its windows start.
  Index input;   ///< Offset of the first window's corner, in channel 0.
  Index output;  ///< Offset of the first point, for filter 0.
};

/// Visits the tile that starts at point `first` and stops short of point `end`.
template <class Visit>
void for_each_run(const LiftingShape& shape, Index first, Index end, Visit visit) {
  const int width = shape.output_width();
  const int height = shape.output_height();
  const int count = static_cast<int>(std::min<Index>(tile_points, end - first));
  for (int position = 0; position < count;) {
    const Index row = (first + position) / width;
    const Index image = row / height;
    const int x = static_cast<int>((first + position) % width);
    const int y = static_cast<int>(row % height);
    const int length = std::min(width - x, count - position);
    const int top = y * shape.stride;
    visit(Run{position, length, top,
              (image * shape.channels * shape.height + top) * shape.width + x * shape.stride,
              (image * shape.filters * height + y) * width + x});
    position += length;
  }
}

/// Where each tap lies in the input, from its window's corner.
std::vector<Index> tap_offsets(const LiftingShape& shape) {
  std::vector<Index> offsets;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for (int j = 0; j < shape.window; ++j) {
      for (int i = 0; i < shape.window; ++i)
        offsets.push_back((channel * shape.height + j) * shape.width + i);
    }
  }
  return offsets;
}

/// A single point is common, and not worth a call to memmove.
template <class T>
void copy_run(const T* from, int length, T* to, int stride = 1) {
  if (length == 1) {
    *to = *from;
  } else if (stride == 1) {
    std::copy_n(from, length, to);
  } else {
    for (int x = 0; x < length; ++x) to[x] = from[x * stride];
  }
}

template <class T>
void gather_gradient(const LiftingShape& shape, std::span<const T> output_gradient, const Run& run,
                     PaddedMatrix<T>& tile) {
  const Index plane = shape.points() / shape.batch;
  for (int filter = 0; filter < shape.filters; ++filter) {
    copy_run(&output_gradient[run.output + filter * plane], run.length, tile.row(filter) + run.position);
  }
}

}  // namespace

template <class T>
void lift(const LiftingShape& shape, std::span<const T> input, std::span<const T> filters,
          std::span<T> output) {
  const int taps = shape.taps();
  const Index points = shape.points();
  const Index plane = points / shape.batch;
  const std::vector<Index> offsets = tap_offsets(shape);
  PaddedMatrix<T> bank(shape.filters, taps);
  for (int filter = 0; filter < shape.filters; ++filter) {
    std::copy_n(&filters[filter * taps], taps, bank.row(filter));
  }
#pragma omp parallel
  {
    PaddedMatrix<T> windows(taps, tile_points);
    PaddedMatrix<T> lifted(shape.filters, tile_points);
#pragma omp for schedule(static)
    for (Index first = 0; first < points; first += tile_points) {
      for_each_run(shape, first, points, [&](Run run) {
        for (int tap = 0; tap < taps; ++tap) {
          copy_run(&input[run.input + offsets[tap]], run.length, windows.row(tap) + run.position,
                   shape.stride);
        }
      });
      lifted.set_to_product(bank, windows, taps);
      for_each_run(shape, first, points, [&](Run run) {
        for (int filter = 0; filter < shape.filters; ++filter) {
          copy_run(lifted.row(filter) + run.position, run.length, &output[run.output + filter * plane]);
        }
      });
    }
  }
}

template <class T>
void lift_backward_input(const LiftingShape& shape, std::span<const T> output_gradient,
                         std::span<const T> filters, std::span<T> input_gradient) {
  // Windows overlap, so a task owns a band of input rows and visits every window that reaches into it.
  constexpr int band_rows = 64;
  const Index bands = divide_up(shape.height, band_rows);
  const int taps = shape.taps();
  const std::vector<Index> offsets = tap_offsets(shape);
  PaddedMatrix<T> transposed_bank(taps, shape.filters);
  for (Index index = 0; index < shape.filters_size(); ++index) {
    transposed_bank.row(index % taps)[index / taps] = filters[index];
  }
  std::ranges::fill(input_gradient, T{0});
#pragma omp parallel
  {
    PaddedMatrix<T> gradient(shape.filters, tile_points);
    PaddedMatrix<T> windows(taps, tile_points);
#pragma omp for schedule(static)
    for (Index task = 0; task < shape.batch * bands; ++task) {
      const int low = static_cast<int>(task % bands) * band_rows;
      const int high = low + band_rows;
      // The first point whose window starts at input row `top` or after it.
      const auto row_start = [&](int top) {
        const int y = std::min(divide_up(std::max(top, 0), shape.stride), shape.output_height());
        return (task / bands * shape.output_height() + y) * shape.output_width();
      };
      const Index end = row_start(high);
      for (Index first = row_start(low - shape.window + 1); first < end; first += tile_points) {
        for_each_run(shape, first, end,
                     [&](Run run) { gather_gradient(shape, output_gradient, run, gradient); });
        windows.set_to_product(transposed_bank, gradient, shape.filters);
        for_each_run(shape, first, end, [&](Run run) {
          for (int tap = 0; tap < taps; ++tap) {
            const int y = run.top + tap / shape.window % shape.window;
            if (y < low || y >= high) continue;
            T* sums = &input_gradient[run.input + offsets[tap]];
            const T* terms = windows.row(tap) + run.position;
            for (int x = 0; x < run.length; ++x) sums[x * shape.stride] += terms[x];
          }
        });
      }
    }
  }
}

template <class T>
void lift_backward_filters(const LiftingShape& shape, std::span<const T> output_gradient,
                           std::span<const T> input, std::span<T> filters_gradient) {
  // The shape alone fixes the slices and the order in which their sums are added.
  constexpr Index most_slices = 64;
  const int taps = shape.taps();
  const Index points = shape.points();
  const Index slice_points = divide_up(points, most_slices * tile_points) * tile_points;
  const Index slices = divide_up(points, slice_points);
  const std::vector<Index> offsets = tap_offsets(shape);
  std::vector<T> slice_sums(slices * shape.filters_size());
#pragma omp parallel
  {
    PaddedMatrix<T> gradient(shape.filters, tile_points);
    PaddedMatrix<T> windows(tile_points, taps);
    PaddedMatrix<T> tile_sums(shape.filters, taps);
#pragma omp for schedule(static)
    for (Index slice = 0; slice < slices; ++slice) {
      const Index end = std::min(points, (slice + 1) * slice_points);
      for (Index first = slice * slice_points; first < end; first += tile_points) {
        for_each_run(shape, first, end, [&](Run run) {
          gather_gradient(shape, output_gradient, run, gradient);
          for (int x = 0; x < run.length; ++x) {
            std::ranges::transform(offsets, windows.row(run.position + x), [&](Index offset) {
              return input[run.input + x * shape.stride + offset];
            });
          }
        });
        tile_sums.set_to_product(gradient, windows,
                                 static_cast<int>(std::min<Index>(tile_points, end - first)));
        for (int filter = 0; filter < shape.filters; ++filter) {
          T* sums = &slice_sums[(slice * shape.filters + filter) * taps];
          std::transform(sums, sums + taps, tile_sums.row(filter), sums, std::plus{});
        }
      }
    }
  }
  std::ranges::fill(filters_gradient, T{0});
  for (Index slice = 0; slice < slices; ++slice) {
    std::transform(filters_gradient.begin(), filters_gradient.end(),
                   &slice_sums[slice * shape.filters_size()], filters_gradient.begin(), std::plus{});
  }
}

template void lift(const LiftingShape&, std::span<const float>, std::span<const float>, std::span<float>);
template void lift(const LiftingShape&, std::span<const double>, std::span<const double>, std::span<double>);
template void lift_backward_input(const LiftingShape&, std::span<const float>, std::span<const float>,
                                  std::span<float>);
template void lift_backward_input(const LiftingShape&, std::span<const double>, std::span<const double>,
                                  std::span<double>);
template void lift_backward_filters(const LiftingShape&, std::span<const float>, std::span<const float>,
                                    std::span<float>);
template void lift_backward_filters(const LiftingShape&, std::span<const double>, std::span<const double>,
                                    std::span<double>);

}  // namespace equipde::cpu
