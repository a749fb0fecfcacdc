#include "models/layers/group_convolution.hpp"

#include <ATen/Parallel.h>

#include "models/layers/convolution_dispatch.hpp"

namespace equipde {
namespace {

using at::Tensor;
using enum Pass;

struct CpuConvolution {
  template <class T>
  static void run(Pass pass, const ConvolutionShape& shape, const Tensor& first, const Tensor& second,
                  const Tensor& result) {
    at::internal::lazy_init_num_threads();  // So that OpenMP follows LibTorch's thread count on this thread.
    const auto kernel = pass == forward          ? cpu::convolve<T>
                        : pass == backward_input ? cpu::convolve_backward_input<T>
                                                 : cpu::convolve_backward_weights<T>;
    kernel(shape, values_of<const T>(first), values_of<const T>(second), values_of<T>(result));
  }
};

struct Settings {
  explicit Settings(const TrilinearCall& call)
      : window(narrow_size(call.settings[0].toInt())),
        padding(narrow_size(call.settings[1].toInt())),
        method(call.settings[2].toInt()),
        stride(narrow_size(call.settings[3].toInt())),
        circular(call.settings[4].toBool()) {
    TORCH_CHECK(window % 2 == 1 && window <= widest_window && padding >= 0 && padding < window,
                "convolve: needs an odd window of at most ", widest_window,
                " and less padding than that, not ", window, " and ", padding);
    TORCH_CHECK(stride >= 1 && stride <= widest_window, "convolve: needs a stride from 1 to ", widest_window,
                ", not ", stride);
    TORCH_CHECK(!circular || padding == window / 2, "convolve: circular padding is half a window, not ",
                padding);
  }

  int window;
  int padding;
  std::int64_t method;
  int stride;
  bool circular;
};

std::vector<c10::SymInt> output_sizes(const TrilinearCall& call) {
  const Settings settings(call);
  const auto cells = [&](int axis) {
    return (call.first.sym_size(axis) + (2 * settings.padding - settings.window)) / settings.stride + 1;
  };
  return {call.first.sym_size(0), call.second.sym_size(0), call.first.sym_size(2), cells(3), cells(4)};
}

/// Measured on a CPU in float32, where oneDNN has kernels. Both exceptions are narrow layers.
bool dense_is_faster(Pass pass, const ConvolutionShape& shape) {
  const std::int64_t planes =
      std::int64_t{shape.orientations} * (pass == backward_input ? shape.inputs : shape.outputs);
  if (shape.window > 5 && planes < 64) return true;
  // The factored pass would spend most of its time on the zeros around a tiny output.
  return pass == backward_input && shape.stride == 1 && 2 * shape.input_plane() > 3 * shape.output_plane() &&
         planes * shape.output_width() <= 192;
}

}  // namespace

ConvolutionCall prepare_convolution(const TrilinearCall& arguments) {
  using enum ConvolutionMethod;
  arguments.check("convolve", 5, 4);
  const Pass pass = arguments.pass;
  const Tensor& first = arguments.first;
  const Settings settings(arguments);
  const at::IntArrayRef input = arguments.input_sizes();
  const at::IntArrayRef weights = arguments.weight_sizes();
  const ConvolutionShape shape{.batch = narrow_size(input[0]),
                               .inputs = narrow_size(input[1]),
                               .outputs = narrow_size(weights[0]),
                               .orientations = narrow_size(input[2]),
                               .height = narrow_size(input[3]),
                               .width = narrow_size(input[4]),
                               .window = settings.window,
                               .padding = settings.padding,
                               .stride = settings.stride,
                               .circular = settings.circular};
  const std::vector<std::int64_t> output{shape.batch, shape.outputs, shape.orientations,
                                         shape.output_height(), shape.output_width()};
  const int least_side = shape.circular ? shape.padding : shape.window - 2 * shape.padding;
  TORCH_CHECK(weights.equals({shape.outputs, shape.inputs, shape.orientations,
                              basis_size(shape.orientations, shape.window)}) &&
                  std::min(shape.height, shape.width) >= least_side &&
                  (pass == forward || first.sizes().equals(output)),
              "convolve: sizes ", first.sizes(), " and ", arguments.second.sizes(),
              " do not fit a window of ", shape.window);
  const auto is = [&](ConvolutionMethod other) { return settings.method == static_cast<int>(other); };
  TORCH_CHECK(is(automatic) || is(dense) || (is(factored) && shape.orientations > 1), "convolve: C",
              shape.orientations, " has no method ", settings.method);
  const bool prefers_dense =
      shape.orientations == 1 ||
      (first.is_cpu() && first.scalar_type() == at::kFloat && dense_is_faster(pass, shape));
  return {shape, pass == forward ? output : (pass == backward_input ? input : weights).vec(),
          is(dense) || (is(automatic) && prefers_dense)};
}

void multiply_in(const Tensor& workspace, const cuda::BatchedProduct& product) {
  const auto matrices = [&](std::int64_t offset, std::int64_t rows, std::int64_t columns) {
    return workspace.as_strided({product.batch, rows, columns}, {rows * columns, columns, 1}, offset);
  };
  const Tensor right = product.right_is_transposed
                           ? matrices(product.right, product.columns, product.depth).mT()
                           : matrices(product.right, product.depth, product.columns);
  matrices(product.result, product.rows, product.columns)
      .baddbmm_(matrices(product.left, product.rows, product.depth), right, /*beta=*/product.add ? 1 : 0);
}

Tensor convolve(const Tensor& input, const Tensor& weights, int window, int padding, ConvolutionMethod method,
                int stride, bool circular) {
  return convolution_form.call(
      {forward, input, weights, {}, {window, padding, static_cast<int>(method), stride, circular}});
}

TORCH_LIBRARY_FRAGMENT(equipde, library) {
  convolution_form.define(library, "int window, int padding, int method=0, int stride=1, bool circular=False",
                          output_sizes);
}

TORCH_LIBRARY_IMPL(equipde, CPU, library) {
  convolution_form.implement(library, convolution_kernel<CpuConvolution>);
}

}  // namespace equipde
