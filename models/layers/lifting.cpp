#include "models/layers/lifting.hpp"

#include <ATen/Parallel.h>

#include "models/layers/lifting_dispatch.hpp"

namespace equipde {
namespace {

using at::Tensor;
using enum Pass;

struct CpuLifting {
  template <class T>
  static void run(Pass pass, const LiftingCall& call) {
    at::internal::lazy_init_num_threads();
    const auto kernel = pass == forward          ? cpu::lift<T>
                        : pass == backward_input ? cpu::lift_backward_input<T>
                                                 : cpu::lift_backward_filters<T>;
    kernel(call.shape, values_of<const T>(call.first), values_of<const T>(call.second),
           values_of<T>(call.result));
  }
};

using Sizes = std::array<std::int64_t, 4>;

/// The shape that the arguments imply if they fit each other.
LiftingShape implied_shape(Pass pass, const Tensor& first, const Tensor& second) {
  const auto a = [&](int dimension) { return size_of(first, dimension); };
  const auto b = [&](int dimension) { return size_of(second, dimension); };
  if (pass == forward) return {a(0), a(1), a(2), a(3), b(0), b(2)};
  if (pass == backward_input) return {a(0), b(1), a(2) + b(2) - 1, a(3) + b(2) - 1, b(0), b(2)};
  return {b(0), b(1), b(2), b(3), a(1), b(2) - a(2) + 1};
}

}  // namespace

LiftingCall prepare_lifting(Pass pass, const Tensor& first, const Tensor& second) {
  check_arguments("lift", first, second, {4, 4});
  const LiftingShape shape = implied_shape(pass, first, second);
  const Sizes input{shape.batch, shape.channels, shape.height, shape.width};
  const Sizes filters{shape.filters, shape.channels, shape.window, shape.window};
  const Sizes output{shape.batch, shape.filters, shape.output_height(), shape.output_width()};
  TORCH_CHECK(first.sizes().equals(pass == forward ? input : output) &&
                  second.sizes().equals(pass == backward_weights ? input : filters) && shape.window >= 1 &&
                  shape.window <= std::min(shape.height, shape.width),
              "lift: sizes ", first.sizes(), " and ", second.sizes(),
              " do not fit; filters are square, no larger than the input, and have its channels");
  const Sizes& result = pass == forward ? output : pass == backward_input ? input : filters;
  return {shape, first.contiguous(), second.contiguous(), first.new_empty(result)};
}

Tensor lift(const Tensor& input, const Tensor& filters) {
  return LiftingOperator::call<forward>(input, filters);
}

TORCH_LIBRARY(equipde, library) {
  library.def("lift(Tensor input, Tensor filters) -> Tensor");
  library.def("lift_backward_input(Tensor output_gradient, Tensor filters) -> Tensor");
  library.def("lift_backward_filters(Tensor output_gradient, Tensor input) -> Tensor");
}

TORCH_LIBRARY_IMPL(equipde, CPU, library) {
  LiftingOperator::register_kernel<LiftingKernel<CpuLifting>>(library);
}

TORCH_LIBRARY_IMPL(equipde, Autograd, library) {
  LiftingOperator::register_kernel<LiftingOperator::Autograd>(library);
}

}  // namespace equipde
