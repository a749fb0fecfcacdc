#include "models/layers/lifting.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>

#include "models/layers/lifting_dispatch.hpp"

namespace equipde {
namespace {

using at::Tensor;
using enum LiftingPass;

template <LiftingPass pass>
Tensor dispatch(const Tensor& first, const Tensor& second) {
  constexpr const char* name = pass == forward          ? "equipde::lift"
                               : pass == backward_input ? "equipde::lift_backward_input"
                                                        : "equipde::lift_backward_filters";
  static const auto handle =
      c10::Dispatcher::singleton().findSchemaOrThrow(name, "").typed<Tensor(const Tensor&, const Tensor&)>();
  return handle.call(first, second);
}

/// The three passes are the partial derivatives of one trilinear form, so each one's gradients are the
/// others.
template <LiftingPass pass>
struct RecordedLifting : torch::autograd::Function<RecordedLifting<pass>> {
  static Tensor forward(torch::autograd::AutogradContext* context, const Tensor& first,
                        const Tensor& second) {
    context->save_for_backward({first, second});
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return dispatch<pass>(first, second);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    torch::autograd::variable_list results(2);
    if (context->needs_input_grad(0)) results[0] = first_gradient(gradients[0], saved[1]);
    if (context->needs_input_grad(1)) results[1] = second_gradient(gradients[0], saved[0]);
    return results;
  }

  static Tensor first_gradient(const Tensor& gradient, const Tensor& second) {
    if (pass == backward_input) return lift(gradient, second);
    if (pass == backward_filters) return lift(second, gradient);
    return dispatch<backward_input>(gradient, second);
  }

  static Tensor second_gradient(const Tensor& gradient, const Tensor& first) {
    if (pass == backward_input) return dispatch<backward_filters>(first, gradient);
    if (pass == backward_filters) return dispatch<backward_input>(first, gradient);
    return dispatch<backward_filters>(gradient, first);
  }

  static Tensor record(const Tensor& first, const Tensor& second) {
    return RecordedLifting::apply(first, second);
  }
};

struct CpuLifting {
  template <class T>
  static void run(LiftingPass pass, const LiftingCall& call) {
    const auto kernel = pass == forward          ? cpu::lift<T>
                        : pass == backward_input ? cpu::lift_backward_input<T>
                                                 : cpu::lift_backward_filters<T>;
    kernel(call.shape, values_of<const T>(call.first), values_of<const T>(call.second),
           values_of<T>(call.result));
  }
};

using Sizes = std::array<std::int64_t, 4>;

/// The shape that the arguments imply if they fit each other.
LiftingShape implied_shape(LiftingPass pass, const Tensor& first, const Tensor& second) {
  const auto a = [&](int dimension) { return c10::checked_convert<int>(first.size(dimension), "int"); };
  const auto b = [&](int dimension) { return c10::checked_convert<int>(second.size(dimension), "int"); };
  if (pass == forward) return {a(0), a(1), a(2), a(3), b(0), b(2)};
  if (pass == backward_input) return {a(0), b(1), a(2) + b(2) - 1, a(3) + b(2) - 1, b(0), b(2)};
  return {b(0), b(1), b(2), b(3), a(1), b(2) - a(2) + 1};
}

}  // namespace

LiftingCall prepare_lifting(LiftingPass pass, const Tensor& first, const Tensor& second) {
  TORCH_CHECK(first.dim() == 4 && second.dim() == 4 && first.numel() > 0 && second.numel() > 0,
              "lift: needs two non-empty four-dimensional tensors, not ", first.sizes(), " and ",
              second.sizes());
  TORCH_CHECK(first.scalar_type() == second.scalar_type() && first.device() == second.device(),
              "lift: needs one type and device, not ", first.scalar_type(), " on ", first.device(), " and ",
              second.scalar_type(), " on ", second.device());
  const LiftingShape shape = implied_shape(pass, first, second);
  const Sizes input{shape.batch, shape.channels, shape.height, shape.width};
  const Sizes filters{shape.filters, shape.channels, shape.window, shape.window};
  const Sizes output{shape.batch, shape.filters, shape.output_height(), shape.output_width()};
  TORCH_CHECK(first.sizes().equals(pass == forward ? input : output) &&
                  second.sizes().equals(pass == backward_filters ? input : filters) && shape.window >= 1 &&
                  shape.window <= std::min(shape.height, shape.width),
              "lift: sizes ", first.sizes(), " and ", second.sizes(),
              " do not fit; filters are square, no larger than the input, and have its channels");
  const Sizes& result = pass == forward ? output : pass == backward_input ? input : filters;
  return {shape, first.contiguous(), second.contiguous(), first.new_empty(result)};
}

Tensor lift(const Tensor& input, const Tensor& filters) { return dispatch<forward>(input, filters); }

TORCH_LIBRARY(equipde, library) {
  library.def("lift(Tensor input, Tensor filters) -> Tensor");
  library.def("lift_backward_input(Tensor output_gradient, Tensor filters) -> Tensor");
  library.def("lift_backward_filters(Tensor output_gradient, Tensor input) -> Tensor");
}

TORCH_LIBRARY_IMPL(equipde, CPU, library) { register_lifting<CpuLifting>(library); }

TORCH_LIBRARY_IMPL(equipde, Autograd, library) {
  library.impl("lift", &RecordedLifting<forward>::record);
  library.impl("lift_backward_input", &RecordedLifting<backward_input>::record);
  library.impl("lift_backward_filters", &RecordedLifting<backward_filters>::record);
}

}  // namespace equipde
