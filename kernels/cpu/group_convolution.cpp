// Group convolution on the CPU. A thread takes a band of output points and transforms the input rows under
// it. It then goes through the band in tiles, and through the input channels in chunks, so that the
// responses, which are 15 times the input for C8 and 5×5, are used while they are still in cache.
#include "kernels/group_convolution.hpp"

#include <omp.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/cpu/band_spectrum.hpp"
#include "kernels/cpu/basis_responses.hpp"
#include "kernels/cpu/layer_scratch.hpp"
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
        responses_(layer_scratch<T, ScratchUse::responses>(
            (Index{plan.products} * plan.functions * layout.channels(0) + product_rows) * stride_)),
        products_(layer_scratch<T, ScratchUse::products>(Index{layout.blocks()} * plan.products *
                                                         layout.block_rows() * stride_)),
        spectrum_(plan, shape) {}

  [[nodiscard]] BandSpectrum<T>& spectrum() { return spectrum_; }

  /// Calls `visit(first, count)` for each tile of the band that the spectrum holds, from `first` up to `end`.
  template <class Visit>
  void for_each_tile(Index first, Index end, Visit visit) {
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
        filter_by_basis(filtering(layout_.first_channel(chunk) + channel, channel, channels));
      }
      const int depth = channels * plan_.functions;
      for (int product = 0; product < plan_.products; ++product) {
        const MatrixView<const T> responses{responses_ + product * depth * stride_, stride_};
        for (int block = 0; block < layout_.blocks(); ++block) visit(chunk, product, block, responses, depth);
      }
    }
  }

  /// Sets the tile's products to their gradients.
  void load_gradients(const T* output_gradient, Index first, int count) const {
    for_each_output(first, count, [&](MatrixView<T> products, Index offset, int length) {
      multiply({plan_.products, plan_.orientations, length}, {plan_.synthesis.data(), 1, plan_.products},
               {output_gradient + offset, shape_.output_plane()}, products);
    });
  }

  /// Takes those gradients back to the spectrum, which holds one chunk. The outputs must be one block.
  void spread_gradients(const T* packed, int chunk, int count) const {
    const int channels = layout_.channels(chunk);
    const int depth = channels * plan_.functions;
    for (int product = 0; product < plan_.products; ++product) {
      const MatrixView<T> gradients = block_products(product, 0);
      multiply({depth, shape_.outputs, round_up(count, most_lanes)},
               {packed + layout_.offset(chunk, product, 0), shape_.outputs},
               {gradients.values, gradients.row_stride}, {responses_ + product * depth * stride_, stride_});
    }
    for (int channel = 0; channel < channels; ++channel)
      spread_by_basis(filtering(channel, channel, channels));
  }

  /// The rows of one block of output channels in one product.
  [[nodiscard]] MatrixView<T> block_products(int product, int block) const {
    return {products_ + (Index{block} * layout_.block_rows() * plan_.products + product) * stride_,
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
  /// Between channel `held` of the spectrum and the responses of one of a chunk's `channels`.
  [[nodiscard]] BasisFiltering<T> filtering(int held, int channel, int channels) const {
    return {plan_,
            spectrum_.planes(held),
            spectrum_.pitch(),
            spectrum_.taps(),
            runs_,
            {responses_ + channel * stride_, channels * stride_}};
  }

  void find_runs(Index first, int count) {
    const bool rows_join = shape_.window == 1 && shape_.stride == 1;
    runs_.clear();
    for (int position = 0; position < count;) {
      const int x = static_cast<int>((first + position) % shape_.output_width());
      const int length = rows_join ? count : std::min(shape_.output_width() - x, count - position);
      runs_.push_back({spectrum_.centre(first + position), position, length});
      position += length;
    }
  }

  const SpectralPlan<T>& plan_;
  const ConvolutionShape& shape_;
  const SpectralWeights<T>& layout_;
  int tile_points_;
  Index stride_;
  T* responses_;  ///< [product, function, channel in the chunk, point]
  T* products_;   ///< [output, product, point]
  BandSpectrum<T> spectrum_;
  std::vector<PointRun> runs_;
};

template <class T>
void run_convolution(const ConvolutionShape& shape, const T* input, const T* weights, bool transposed,
                     T* output) {
  const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
  const SpectralWeights<T> layout(plan, shape, convolution_tiling.depth_for(shape));
  T* packed = layer_scratch<T, ScratchUse::weights>(layout.size());
  const Index band = band_points(shape, omp_get_max_threads(), convolution_tiling.bytes / sizeof(T));
#pragma omp parallel
  {
    layout.pack(weights, transposed, packed);
    Worker<T> worker(plan, shape, layout, convolution_tiling);
#pragma omp for schedule(dynamic) nowait
    for (Index start = 0; start < shape.points(); start += band) {
      const Index end = std::min(shape.points(), start + band);
      worker.spectrum().load(input, start, end);
      worker.for_each_tile(start, end, [&](Index first, int count) {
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

/// The input's gradient by the forward pass in reverse, so that with a stride the products are still taken at
/// the output's points alone. Windows overlap, so a task owns whole images of a chunk of input channels.
template <class T>
void reverse_convolution(const ConvolutionShape& shape, const T* output_gradient, const T* weights,
                         T* input_gradient) {
  const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
  const Index band = band_points(shape, 1, convolution_tiling.bytes / sizeof(T));
  const Index images = std::max<Index>(1, band / shape.output_plane());
  const Index groups = divide_up<Index>(shape.batch, images);
  // Channels do not meet, so narrower chunks give every thread a task without changing a bit.
  const Index shared_depth = groups * shape.inputs / omp_get_max_threads() * plan.functions;
  const int depth = static_cast<int>(std::min<Index>(convolution_tiling.depth, shared_depth));
  const SpectralWeights<T> layout(plan, shape, depth, /*block_rows=*/shape.outputs);
  T* packed = layer_scratch<T, ScratchUse::weights>(layout.size());
#pragma omp parallel
  {
    layout.pack(weights, /*transposed=*/false, packed);
    Worker<T> worker(plan, shape, layout, convolution_tiling);
#pragma omp for schedule(dynamic) nowait
    for (Index task = 0; task < groups * layout.chunks(); ++task) {
      const int chunk = static_cast<int>(task % layout.chunks());
      const int channels = layout.channels(chunk);
      const Index first_image = task / layout.chunks() * images;
      const Index end_image = std::min<Index>(shape.batch, first_image + images);
      const Index channel_size = shape.orientations * shape.input_plane();
      for (Index image = first_image; image < end_image; ++image) {
        std::fill_n(input_gradient + (image * shape.inputs + layout.first_channel(chunk)) * channel_size,
                    channels * channel_size, T{0});
      }
      const Index last = end_image * shape.output_plane();
      for (Index start = first_image * shape.output_plane(); start < last; start += band) {
        const Index end = std::min(last, start + band);
        worker.spectrum().clear(channels, start, end);
        worker.for_each_tile(start, end, [&](Index first, int count) {
          worker.load_gradients(output_gradient, first, count);
          worker.spread_gradients(packed, chunk, count);
        });
        for (int channel = 0; channel < channels; ++channel) {
          worker.spectrum().add_to(input_gradient, layout.first_channel(chunk) + channel, channel);
        }
      }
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
  if (shape.stride > 1) {
    return reverse_convolution(shape, output_gradient.data(), weights.data(), input_gradient.data());
  }
  run_convolution(shape.transposed(), output_gradient.data(), weights.data(), /*transposed=*/true,
                  input_gradient.data());
}

template <class T>
void convolve_backward_weights(const ConvolutionShape& shape, std::span<const T> output_gradient,
                               std::span<const T> input, std::span<T> weights_gradient) {
  const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
  const SpectralWeights<T> layout(plan, shape, gradient_tiling.depth_for(shape));
  T* total = layer_scratch<T, ScratchUse::weights>(layout.size());
  std::fill_n(total, layout.size(), T{0});
  // The shape alone fixes the bands, and their sums are added in order.
  const Index band = band_points(shape, 32, 2 * gradient_tiling.bytes / sizeof(T));
#pragma omp parallel
  {
    Worker<T> worker(plan, shape, layout, gradient_tiling);
#pragma omp for schedule(dynamic) ordered
    for (Index start = 0; start < shape.points(); start += band) {
      T* sums = layer_scratch<T, ScratchUse::weight_sums>(layout.size());
      std::fill_n(sums, layout.size(), T{0});
      const Index end = std::min(shape.points(), start + band);
      worker.spectrum().load(input.data(), start, end);
      worker.for_each_tile(start, end, [&](Index first, int count) {
        worker.load_gradients(output_gradient.data(), first, count);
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
