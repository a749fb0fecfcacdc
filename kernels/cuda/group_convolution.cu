// Group convolution on the GPU. For each tile of points, one kernel transforms the input, one filters it, one
// batched product does all frequencies, and one kernel transforms back.
#include "kernels/cuda/group_convolution.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cuda/group_convolution.cuh"
#include "kernels/cuda/launch.hpp"

namespace equipde::cuda {
namespace {

using namespace convolution;

Index parts_of(Index count, Index size) { return (count + size - 1) / size; }

/// Visits a plan's arrays, each with its pointer in `tables`, in the order in which they are stored.
template <class T, class Visit>
void for_each_table(const SpectralPlan<T>& plan, Tables<T>& tables, Visit visit) {
  visit(plan.routes, tables.routes);
  visit(plan.basis, tables.basis);
  visit(plan.analysis, tables.analysis);
  visit(plan.synthesis, tables.synthesis);
  visit(plan.weight_map, tables.weight_map);
  visit(plan.transposed_weight_map, tables.transposed_weight_map);
}

/// One pass: its tiles, and its workspace. A tile's points are in slices, each with matrices of its own.
template <class T>
class Pipeline {
 public:
  Pipeline(const ConvolutionShape& shape, const ConvolutionContext<T>& context, Index most_slices,
           Index spare = 0)
      : shape_(shape), context_(context) {
    const auto& plan = SpectralPlan<T>::shared(shape.orientations, shape.window);
    tables_ = {plan.orientations, plan.functions, plan.products};
    const std::byte* next = context.tables;
    for_each_table(plan, tables_, [&]<class Entry>(const std::vector<Entry>& values, const Entry*& pointer) {
      pointer = reinterpret_cast<const Entry*>(next);
      next += values.size() * sizeof(Entry);
    });

    constexpr Index warp = 32;
    constexpr Index least_slice_points = 256;
    depth_ = Index{shape.inputs} * plan.functions;
    const Index per_point = plan.products * std::max<Index>(depth_, shape.outputs);
    const Index points =
        parts_of(shape.points(), parts_of(shape.points() * per_point, context.tile_responses));
    slices_ =
        std::clamp<Index>(points / std::max(least_slice_points, Index{8} * shape.outputs), 1, most_slices);
    slice_points_ = parts_of(points, slices_ * warp) * warp;

    Index most_inputs = 0;
    for (Index first = 0; first < shape.points(); first += tile_points()) {
      most_inputs = std::max(most_inputs, spectrum_of(first).inputs);
    }
    Index size = 0;
    const auto reserve = [&](Index count) { return std::exchange(size, size + parts_of(count, 64) * 64); };
    weights_ = reserve(plan.products * slices_ * shape.outputs * depth_);
    responses_ = reserve(plan.products * depth_ * tile_points());
    products_ = reserve(Index{plan.products} * shape.outputs * tile_points());
    spectrum_ = reserve(most_inputs * shape.inputs * shape.orientations);
    spare_ = reserve(spare);
    workspace_ = context.allocate_workspace(size);
  }

  /// The elements that the constructor was asked to spare.
  [[nodiscard]] T* spare() const { return workspace_ + spare_; }

  void convolve(const T* input, const T* weights, bool transposed, T* output) const {
    launch(pack_weights<T>, threads(shape_.outputs * depth_, tables_.products), shape_, tables_, transposed,
           weights, workspace_ + weights_);
    for (Index first = 0; first < shape_.points(); first += tile_points()) {
      filter(input, first);
      context_.multiply(
          {tables_.products, shape_.outputs, depth_, tile_points(), weights_, responses_, products_});
      const Index count = points_of(first).count;
      launch(mix_rows<T>, threads(count, shape_.outputs),
             {tables_.synthesis, shape_.orientations, tables_.products, tables_.products, 1}, {count, count},
             tile_planes<const T>(products_, shape_.outputs),
             image_planes(output, first, shape_.output_plane(), shape_.outputs));
    }
  }

  void sum_weights_gradient(const T* output_gradient, const T* input, T* weights_gradient) const {
    for (Index first = 0; first < shape_.points(); first += tile_points()) {
      filter(input, first);
      launch(mix_rows<T>, threads(tile_points(), shape_.outputs),
             {tables_.synthesis, tables_.products, shape_.orientations, 1, tables_.products},
             points_of(first), image_planes(output_gradient, first, shape_.output_plane(), shape_.outputs),
             tile_planes<T>(products_, shape_.outputs));
      context_.multiply({tables_.products * slices_, shape_.outputs, slice_points_, depth_, products_,
                         responses_, weights_, /*right_is_transposed=*/true, /*add=*/first > 0});
    }
    launch(unpack_weights<T>, threads(shape_.weights_size()), shape_, tables_, slices_, workspace_ + weights_,
           weights_gradient);
  }

 private:
  [[nodiscard]] Index tile_points() const { return slices_ * slice_points_; }

  [[nodiscard]] PointRange points_of(Index first) const {
    return {std::min(tile_points(), shape_.points() - first), tile_points()};
  }

  [[nodiscard]] LaunchShape threads(Index along_x, int y = 1, int z = 1) const {
    return {dim3(parts_of(along_x, block_threads), y, z), block_threads, 0, context_.stream};
  }

  /// The input points under a tile, without their values.
  [[nodiscard]] Spectrum<T> spectrum_of(Index first) const {
    const Index height = shape_.height + 2 * held_margin(shape_);
    const auto row_start = [&](Index point, int offset) {
      const Index y = point % shape_.output_plane() / shape_.output_width() * shape_.stride - shape_.padding +
                      held_margin(shape_) + offset;
      return (point / shape_.output_plane() * height + std::clamp<Index>(y, 0, height)) * shape_.width;
    };
    const Index start = row_start(first, 0);
    return {nullptr, start, row_start(first + points_of(first).count - 1, shape_.window) - start};
  }

  /// [image, channel, orientation, point]
  template <class Value>
  [[nodiscard]] Planes<Value> image_planes(Value* values, Index first, Index plane, Index channels) const {
    return {values, first, plane, channels * shape_.orientations * plane, shape_.orientations * plane, plane};
  }

  /// [product, slice, channel, point]
  template <class Value>
  [[nodiscard]] Planes<Value> tile_planes(Index offset, Index channels) const {
    return {workspace_ + offset,     0, slice_points_, channels * slice_points_, slice_points_,
            channels * tile_points()};
  }

  void filter(const T* input, Index first) const {
    const int n = shape_.orientations;
    Spectrum<T> spectrum = spectrum_of(first);
    spectrum.values = workspace_ + spectrum_;
    Planes<const T> source = image_planes(input, spectrum.first_input, shape_.input_plane(), shape_.inputs);
    if (const Index margin = Index{held_margin(shape_)} * shape_.width; margin > 0) {
      source.period = source.group_points;
      source.shift = source.period - margin;
      source.group_points += 2 * margin;
    }
    launch(mix_rows<T>, threads(spectrum.inputs, shape_.inputs), {tables_.analysis, n, n, n, 1},
           {spectrum.inputs, spectrum.inputs}, source,
           image_planes(workspace_ + spectrum_, 0, spectrum.inputs, shape_.inputs));
    LaunchShape grid = threads(tile_points(), shape_.inputs, n / 2 + 1);
    if (shape_.window <= 5) grid.shared_bytes = sizeof(T) * tables_.functions * shape_.window * shape_.window;
    const auto kernel = shape_.window == 3   ? &respond<T, 3>
                        : shape_.window == 5 ? &respond<T, 5>
                                             : &respond<T, any_window>;
    launch(kernel, grid, shape_, tables_, first, points_of(first), spectrum,
           tile_planes<T>(responses_, depth_));
  }

  ConvolutionShape shape_;
  const ConvolutionContext<T>& context_;
  Tables<T> tables_;
  Index depth_;
  Index slices_;
  Index slice_points_;
  T* workspace_;
  Index weights_;  ///< This and the next four are offsets in the workspace.
  Index responses_;
  Index products_;
  Index spectrum_;
  Index spare_;
};

}  // namespace

template <class T>
std::vector<std::byte> convolution_tables(int orientations, int window) {
  std::vector<std::byte> bytes;
  Tables<T> unused{};
  for_each_table(SpectralPlan<T>::shared(orientations, window), unused, [&](const auto& values, auto&) {
    const auto table = std::as_bytes(std::span(values));
    bytes.insert(bytes.end(), table.begin(), table.end());
  });
  return bytes;
}

template <class T>
void convolve(const ConvolutionShape& shape, std::span<const T> input, std::span<const T> weights,
              std::span<T> output, const ConvolutionContext<T>& context) {
  Pipeline(shape, context, 1).convolve(input.data(), weights.data(), /*transposed=*/false, output.data());
}

template <class T>
void convolve_backward_input(const ConvolutionShape& shape, std::span<const T> output_gradient,
                             std::span<const T> weights, std::span<T> input_gradient,
                             const ConvolutionContext<T>& context) {
  ConvolutionShape unstrided = shape;
  unstrided.stride = 1;
  const Index spread_size = shape.stride > 1 ? unstrided.output_size() : 0;
  const Pipeline pipeline(unstrided.transposed(), context, 1, spread_size);
  const T* gradient = output_gradient.data();
  if (shape.stride > 1) {
    launch(undo_stride<T>, {dim3(parts_of(spread_size, block_threads)), block_threads, 0, context.stream},
           shape, unstrided, spread_size, gradient, pipeline.spare());
    gradient = pipeline.spare();
  }
  pipeline.convolve(gradient, weights.data(), /*transposed=*/true, input_gradient.data());
}

template <class T>
void convolve_backward_weights(const ConvolutionShape& shape, std::span<const T> output_gradient,
                               std::span<const T> input, std::span<T> weights_gradient,
                               const ConvolutionContext<T>& context) {
  // This product is small and very deep, so it takes slices to fill the device.
  constexpr Index most_slices = 32;
  Pipeline(shape, context, most_slices)
      .sum_weights_gradient(output_gradient.data(), input.data(), weights_gradient.data());
}

template <class T>
using DevicePass = void(const ConvolutionShape&, std::span<const T>, std::span<const T>, std::span<T>,
                        const ConvolutionContext<T>&);

template std::vector<std::byte> convolution_tables<float>(int, int);
template std::vector<std::byte> convolution_tables<double>(int, int);
template DevicePass<float> convolve<float>;
template DevicePass<double> convolve<double>;
template DevicePass<float> convolve_backward_input<float>;
template DevicePass<double> convolve_backward_input<double>;
template DevicePass<float> convolve_backward_weights<float>;
template DevicePass<double> convolve_backward_weights<double>;

}  // namespace equipde::cuda
