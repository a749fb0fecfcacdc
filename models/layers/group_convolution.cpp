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

/// The shape that the arguments imply if they fit each other.
ConvolutionShape implied_convolution(Pass pass, const Tensor& first, const Tensor& second, int window,
                                     int padding) {
  const int growth = pass == forward ? 0 : window - 1 - 2 * padding;
  return {.batch = size_of(first, 0),
          .inputs = size_of(second, 1),
          .outputs = pass == forward ? size_of(second, 0) : size_of(first, 1),
          .orientations = size_of(first, 2),
          .height = size_of(first, 3) + growth,
          .width = size_of(first, 4) + growth,
          .window = window,
          .padding = padding};
}

/// Measured on a CPU in float32, where oneDNN has kernels. Both exceptions are narrow layers.
bool dense_is_faster(Pass pass, const ConvolutionShape& shape) {
  const std::int64_t planes =
      std::int64_t{shape.orientations} * (pass == backward_input ? shape.inputs : shape.outputs);
  if (shape.window > 5 && planes < 64) return true;
  // The factored pass would spend most of its time on the zeros around a tiny output.
  return pass == backward_input && 2 * shape.input_plane() > 3 * shape.output_plane() &&
         planes * shape.output_width() <= 192;
}

}  // namespace

ConvolutionCall prepare_convolution(Pass pass, const Tensor& first, const Tensor& second, std::int64_t window,
                                    std::int64_t padding, std::int64_t method) {
  using enum ConvolutionMethod;
  check_arguments("convolve", first, second, {5, pass == backward_weights ? 5 : 4});
  TORCH_CHECK(window % 2 == 1 && window <= widest_window && padding >= 0 && padding < window,
              "convolve: needs an odd window of at most ", widest_window, " and less padding than that, not ",
              window, " and ", padding);
  const ConvolutionShape shape = implied_convolution(pass, first, second, window, padding);
  using Sizes = std::vector<std::int64_t>;
  const Sizes input{shape.batch, shape.inputs, shape.orientations, shape.height, shape.width};
  const Sizes weights{shape.outputs, shape.inputs, shape.orientations,
                      basis_size(shape.orientations, window)};
  const Sizes output{shape.batch, shape.outputs, shape.orientations, shape.output_height(),
                     shape.output_width()};
  TORCH_CHECK(first.sizes().equals(pass == forward ? input : output) &&
                  second.sizes().equals(pass == backward_weights ? input : weights) &&
                  std::ranges::min(input) > 0 && std::ranges::min(output) > 0,
              "convolve: sizes ", first.sizes(), " and ", second.sizes(), " do not fit a window of ", window);
  const auto is = [&](ConvolutionMethod other) { return method == static_cast<int>(other); };
  TORCH_CHECK(is(automatic) || is(dense) || (is(factored) && shape.orientations > 1), "convolve: C",
              shape.orientations, " has no method ", method);
  const bool prefers_dense =
      shape.orientations == 1 ||
      (first.is_cpu() && first.scalar_type() == at::kFloat && dense_is_faster(pass, shape));
  return {shape,
          pass == forward          ? output
          : pass == backward_input ? input
                                   : weights,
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

Tensor convolve(const Tensor& input, const Tensor& weights, int window, int padding,
                ConvolutionMethod method) {
  return ConvolutionOperator::call<forward>(input, weights, window, padding, static_cast<int>(method));
}

TORCH_LIBRARY_FRAGMENT(equipde, library) {
  const std::string settings = ", int window, int padding, int method=0) -> Tensor";
  library.def(("convolve(Tensor input, Tensor weights" + settings).c_str());
  library.def(("convolve_backward_input(Tensor output_gradient, Tensor weights" + settings).c_str());
  library.def(("convolve_backward_weights(Tensor output_gradient, Tensor input" + settings).c_str());
}

TORCH_LIBRARY_IMPL(equipde, CPU, library) {
  ConvolutionOperator::register_kernel<ConvolutionKernel<CpuConvolution>>(library);
}

TORCH_LIBRARY_IMPL(equipde, Autograd, library) {
  ConvolutionOperator::register_kernel<ConvolutionOperator::Autograd>(library);
}

}  // namespace equipde
