// Group convolution on the CPU. A thread takes a band of output points and transforms the input rows under
// it. It then goes through the band in tiles, and through the input channels in chunks, so that the
// responses, which are 15 times the input for C8 and 5×5, are used while they are still in cache.
#include "kernels/group_convolution.hpp"

#include <omp.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/cpu/basis_responses.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/spectral_weights.hpp"

namespace equipde::cpu {
namespace {

using Index = std::int64_t;

/// One product's responses fill most of a level-1 cache.
struct Tiling {
  int bytes;  ///< Of a tile's points.
  int depth;  ///< Responses in one product.

  /// With one block of outputs a response is used only once, so fewer of them serve nearly as well.
  [[nodiscard]] int depth_for(const ConvolutionShape& shape) const {
    return shape.outputs <= product_rows ? 22 : depth;
  }
};

constexpr Tiling convolution_tiling{384, 88};
constexpr Tiling gradient_tiling{768, 44};  // Its sums run along the points.

enum class Use : std::uint8_t { spectrum, responses, products, weights, weight_sums };

/// Memory that this thread keeps between calls: fresh pages would cost more than a small layer's arithmetic.
template <class T, Use use>
T* scratch(Index count) {
  thread_local std::shared_ptr<T> memory;
  thread_local Index capacity = 0;
  if (count > capacity) {
    memory = allocate<T>(count);
    capacity = count;
    std::fill_n(memory.get(), count, T{0});
  }
  return memory.get();
}

/// Bands are tall enough for their overlap to matter little. Small jobs are cut finer, into at most `wanted`
/// bands of at least `least` points.
Index band_points(const ConvolutionShape& shape, Index wanted, Index least) {
  constexpr Index input_points = 2560;
  const Index padded_plane = Index{shape.height + 2 * shape.padding} * (shape.width + 2 * shape.padding);
  const Index most = std::max({input_points * shape.output_plane() / padded_plane, least,
                               Index{2} * shape.window * shape.output_width()});
  Index bands = std::max(divide_up(shape.points(), most), std::min(wanted, shape.points() / least));
  if (bands > 1) bands = round_up<Index>(bands, 2);
  return round_up<Index>(divide_up(shape.points(), bands), most_lanes);
}

/// One thread's state: the spectrum of a band, and the responses and products of a tile.
template <class T>
class Worker {
 public:
  Worker(const SpectralPlan<T>& plan, const ConvolutionShape& shape, const SpectralWeights<T>& layout,
         const Tiling& tiling)
      : plan_(plan),
        shape_(shape),
        layout_(layout),
        tile_points_(tiling.bytes / sizeof(T)),
        stride_(odd_pitch<T>(tile_points_ + most_lanes)),
        pitch_(shape.width + 2 * shape.padding),
        responses_(scratch<T, Use::responses>(
            (Index{plan.products} * plan.functions * layout.channels(0) + product_rows) * stride_)),
        products_(
            scratch<T, Use::products>(Index{layout.blocks()} * plan.products * product_rows * stride_)) {}

  /// Calls `visit(first, count)` for each tile of the band from point `first`, ready to be filtered.
  template <class Visit>
  void for_each_tile(const T* input, Index first, Index band, Visit visit) {
    const Index end = std::min(shape_.points(), first + band);
    transform_rows(input, top_row(first), top_row(end - 1) + shape_.window);
    for (Index point = first; point < end; point += tile_points_) {
      const int count = static_cast<int>(std::min<Index>(tile_points_, end - point));
      find_runs(point, count);
      visit(point, count);
    }
  }

  /// Filters each chunk of channels, and calls `visit(chunk, product, block, responses, depth)` for its
  /// products.
  template <class Visit>
  void for_each_product(Visit visit) const {
    for (int chunk = 0; chunk < layout_.chunks(); ++chunk) {
      const int channels = layout_.channels(chunk);
      for (int channel = 0; channel < channels; ++channel) {
        const T* planes = spectrum_.row((layout_.first_channel(chunk) + channel) * shape_.orientations);
        filter_by_basis({plan_,
                         {planes, spectrum_.row_stride},
                         pitch_,
                         runs_,
                         {responses_ + channel * stride_, channels * stride_}});
      }
      const int depth = channels * plan_.functions;
      for (int product = 0; product < plan_.products; ++product) {
        const MatrixView<const T> responses{responses_ + product * depth * stride_, stride_};
        for (int block = 0; block < layout_.blocks(); ++block) visit(chunk, product, block, responses, depth);
      }
    }
  }

  /// The rows of one block of output channels in one product.
  [[nodiscard]] MatrixView<T> block_products(int product, int block) const {
    return {products_ + (Index{block} * product_rows * plan_.products + product) * stride_,
            plan_.products * stride_};
  }

  /// Calls `visit(products, offset, length)` for each output channel of each image in the tile. `products`
  /// has one row for each product, and `offset` points into the output.
  template <class Visit>
  void for_each_output(Index first, int count, Visit visit) const {
    const Index plane = shape_.output_plane();
    for (Index point = first; point < first + count;) {
      const int length = static_cast<int>(std::min(first + count - point, plane - point % plane));
      const Index start = point / plane * shape_.outputs * shape_.orientations * plane + point % plane;
      for (Index output = 0; output < shape_.outputs; ++output) {
        visit(MatrixView<T>{products_ + output * plan_.products * stride_ + (point - first), stride_},
              start + output * shape_.orientations * plane, length);
      }
      point += length;
    }
  }

 private:
  [[nodiscard]] int padded_height() const { return shape_.height + 2 * shape_.padding; }

  /// Where a point's window starts, among the rows of all padded images.
  [[nodiscard]] Index top_row(Index point) const {
    const Index plane = shape_.output_plane();
    return point / plane * padded_height() + point % plane / shape_.output_width();
  }

  void transform_rows(const T* input, Index first, Index end) {
    const int n = shape_.orientations;
    const Index plane = odd_pitch<T>(static_cast<int>((end - first) * pitch_) + most_lanes);
    first_row_ = first;
    spectrum_ = {scratch<T, Use::spectrum>(plane * shape_.inputs * n), plane};
    for (Index channel = 0; channel < shape_.inputs; ++channel) {
      T* planes = spectrum_.row(channel * n);
      if (shape_.padding > 0) std::fill_n(planes, n * plane, T{0});
      for (Index image = first / padded_height(); image * padded_height() < end; ++image) {
        const Index origin = image * padded_height() + shape_.padding;
        const Index low = std::max<Index>(first - origin, 0);
        const Index high = std::min<Index>(end - origin, shape_.height);
        const Index together = shape_.padding == 0 ? high - low : 1;
        const T* source = input + (image * shape_.inputs + channel) * n * shape_.input_plane();
        for (Index y = low; y < high; y += together) {
          multiply({n, n, static_cast<int>(together * shape_.width)}, {plan_.analysis.data(), n},
                   {source + y * shape_.width, shape_.input_plane()},
                   {planes + (origin + y - first) * pitch_ + shape_.padding, plane});
        }
      }
    }
  }

  void find_runs(Index first, int count) {
    const int radius = shape_.window / 2;
    runs_.clear();
    for (int position = 0; position < count;) {
      const int x = static_cast<int>((first + position) % shape_.output_width());
      // Single cells need no rows.
      const int length =
          pitch_ == shape_.output_width() ? count : std::min(shape_.output_width() - x, count - position);
      runs_.push_back(
          {(top_row(first + position) - first_row_ + radius) * pitch_ + x + radius, position, length});
      position += length;
    }
  }

  const SpectralPlan<T>& plan_;
  const ConvolutionShape& shape_;
  const SpectralWeights<T>& layout_;
  int tile_points_;
  Index stride_;
  int pitch_;
  T* responses_;  ///< [product, function, channel in the chunk, point]
  T* products_;   ///< [output, product, point]
  MatrixView<T> spectrum_{};
  Index first_row_ = 0;
  std::vector<PointRun> runs_;
};

template <class T>
void run_convolution(const ConvolutionShape& shape, const T* input, const T* weights, bool transposed,
                     T* output) {
  const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
  const SpectralWeights<T> layout(plan, shape, convolution_tiling.depth_for(shape));
  T* packed = scratch<T, Use::weights>(layout.size());
  const Index band = band_points(shape, omp_get_max_threads(), convolution_tiling.bytes / sizeof(T));
#pragma omp parallel
  {
    layout.pack(weights, transposed, packed);
    Worker<T> worker(plan, shape, layout, convolution_tiling);
#pragma omp for schedule(dynamic) nowait
    for (Index start = 0; start < shape.points(); start += band) {
      worker.for_each_tile(input, start, band, [&](Index first, int count) {
        worker.for_each_product(
            [&](int chunk, int product, int block, MatrixView<const T> responses, int depth) {
              multiply({product_rows, depth, round_up(count, most_lanes), /*add=*/chunk > 0},
                       {packed + layout.offset(chunk, product, block), 1, product_rows}, responses,
                       worker.block_products(product, block));
            });
        worker.for_each_output(first, count, [&](MatrixView<T> products, Index offset, int length) {
          multiply({plan.orientations, plan.products, length}, {plan.synthesis.data(), plan.products},
                   {products.values, products.row_stride}, {output + offset, shape.output_plane()});
        });
      });
    }
  }
}

}  // namespace

template <class T>
void convolve(const ConvolutionShape& shape, std::span<const T> input, std::span<const T> weights,
              std::span<T> output) {
  run_convolution(shape, input.data(), weights.data(), /*transposed=*/false, output.data());
}

template <class T>
void convolve_backward_input(const ConvolutionShape& shape, std::span<const T> output_gradient,
                             std::span<const T> weights, std::span<T> input_gradient) {
  run_convolution(shape.transposed(), output_gradient.data(), weights.data(), /*transposed=*/true,
                  input_gradient.data());
}

template <class T>
void convolve_backward_weights(const ConvolutionShape& shape, std::span<const T> output_gradient,
                               std::span<const T> input, std::span<T> weights_gradient) {
  const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
  const SpectralWeights<T> layout(plan, shape, gradient_tiling.depth_for(shape));
  T* total = scratch<T, Use::weights>(layout.size());
  std::fill_n(total, layout.size(), T{0});
  // The shape alone fixes the bands, and their sums are added in order.
  const Index band = band_points(shape, 32, 2 * gradient_tiling.bytes / sizeof(T));
#pragma omp parallel
  {
    Worker<T> worker(plan, shape, layout, gradient_tiling);
#pragma omp for schedule(dynamic) ordered
    for (Index start = 0; start < shape.points(); start += band) {
      T* sums = scratch<T, Use::weight_sums>(layout.size());
      std::fill_n(sums, layout.size(), T{0});
      worker.for_each_tile(input.data(), start, band, [&](Index first, int count) {
        worker.for_each_output(first, count, [&](MatrixView<T> products, Index offset, int length) {
          multiply({plan.products, plan.orientations, length}, {plan.synthesis.data(), 1, plan.products},
                   {&output_gradient[offset], shape.output_plane()}, products);
        });
        worker.for_each_product(
            [&](int chunk, int product, int block, MatrixView<const T> responses, int depth) {
              const MatrixView<T> gradients = worker.block_products(product, block);
              add_row_products(round_up(depth, product_rows), count, responses,
                               {gradients.values, gradients.row_stride},
                               sums + layout.offset(chunk, product, block));
            });
      });
#pragma omp ordered
      std::transform(total, total + layout.size(), sums, total, std::plus{});
    }
    layout.unpack(total, weights_gradient.data());
  }
}

template <class T>
using Pass = void(const ConvolutionShape&, std::span<const T>, std::span<const T>, std::span<T>);

template Pass<float> convolve<float>;
template Pass<double> convolve<double>;
template Pass<float> convolve_backward_input<float>;
template Pass<double> convolve_backward_input<double>;
template Pass<float> convolve_backward_weights<float>;
template Pass<double> convolve_backward_weights<double>;

}  // namespace equipde::cpu
