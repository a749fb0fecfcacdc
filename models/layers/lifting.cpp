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

std::vector<c10::SymInt> output_sizes(const TrilinearCall& call) {
  const auto cells = [&](int axis) {
    return (call.first.sym_size(axis) - call.second.sym_size(axis)) / call.settings[0].toInt() + 1;
  };
  return {call.first.sym_size(0), call.second.sym_size(0), cells(2), cells(3)};
}

}  // namespace

LiftingCall prepare_lifting(const TrilinearCall& arguments) {
  arguments.check("lift", 4, 4);
  const at::IntArrayRef input = arguments.input_sizes();
  const at::IntArrayRef filters = arguments.weight_sizes();
  const LiftingShape shape{narrow_size(input[0]),
                           narrow_size(input[1]),
                           narrow_size(input[2]),
                           narrow_size(input[3]),
                           narrow_size(filters[0]),
                           narrow_size(filters[2]),
                           narrow_size(arguments.settings[0].toInt())};
  TORCH_CHECK(shape.stride >= 1, "lift: needs a stride of at least 1, not ", shape.stride);
  const std::array<std::int64_t, 4> output{shape.batch, shape.filters, shape.output_height(),
                                           shape.output_width()};
  const Pass pass = arguments.pass;
  TORCH_CHECK(filters[1] == shape.channels && filters[3] == shape.window &&
                  shape.window <= std::min(shape.height, shape.width) &&
                  (pass == forward || arguments.first.sizes().equals(output)),
              "lift: sizes ", arguments.first.sizes(), " and ", arguments.second.sizes(),
              " do not fit; filters are square, no larger than the input, and have its channels");
  const at::IntArrayRef result = pass == forward          ? at::IntArrayRef(output)
                                 : pass == backward_input ? input
                                                          : filters;
  return {shape, arguments.first.contiguous(), arguments.second.contiguous(),
          arguments.first.new_empty(result)};
}

Tensor lift(const Tensor& input, const Tensor& filters, int stride) {
  return lifting_form.call({forward, input, filters, {}, {stride}});
}

TORCH_LIBRARY(equipde, library) { lifting_form.define(library, "int stride=1", output_sizes); }

TORCH_LIBRARY_IMPL(equipde, CPU, library) { lifting_form.implement(library, lifting_kernel<CpuLifting>); }

}  // namespace equipde
