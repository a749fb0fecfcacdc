// What the operators that are linear in an input and in weights share: dispatch, gradients and checks.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <array>
#include <span>
#include <tuple>

namespace equipde {

/// Their arguments are (input, weights), (output's gradient, weights) and (output's gradient, input).
enum class Pass : std::uint8_t { forward, backward_input, backward_weights };

/// The three passes are the partial derivatives of one trilinear form, so each one's gradients are the
/// others. `names` are their registered operators, which take two tensors and then `Settings`, all integers.
template <const std::array<const char*, 3>& names, class... Settings>
class Trilinear {
 public:
  template <Pass pass>
  static at::Tensor call(const at::Tensor& first, const at::Tensor& second, Settings... settings) {
    static const auto handle = c10::Dispatcher::singleton()
                                   .findSchemaOrThrow(names[static_cast<int>(pass)], "")
                                   .typed<at::Tensor(const at::Tensor&, const at::Tensor&, Settings...)>();
    return handle.call(first, second, settings...);
  }

  /// Registers `Kernel::run<pass>` for each pass.
  template <class Kernel>
  static void register_kernel(torch::Library& library) {
    library.impl(names[0], &Kernel::template run<Pass::forward>);
    library.impl(names[1], &Kernel::template run<Pass::backward_input>);
    library.impl(names[2], &Kernel::template run<Pass::backward_weights>);
  }

  struct Autograd {
    template <Pass pass>
    static at::Tensor run(const at::Tensor& first, const at::Tensor& second, Settings... settings) {
      return Recorded<pass>::apply(first, second, settings...);
    }
  };

 private:
  template <Pass pass>
  struct Recorded : torch::autograd::Function<Recorded<pass>> {
    static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& first,
                              const at::Tensor& second, Settings... settings) {
      context->save_for_backward({first, second});
      context->saved_data["settings"] = std::vector<std::int64_t>{settings...};
      const at::AutoDispatchBelowADInplaceOrView below_autograd;
      return call<pass>(first, second, settings...);
    }

    static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                   const torch::autograd::variable_list& gradients) {
      const auto saved = context->get_saved_variables();
      std::array<std::int64_t, sizeof...(Settings)> values{};
      const auto kept = context->saved_data["settings"].toIntList();
      std::copy_n(kept.begin(), values.size(), values.begin());
      const at::Tensor gradient = gradients[0].contiguous();
      torch::autograd::variable_list results(2 + values.size());
      std::apply(
          [&](Settings... settings) {
            if (context->needs_input_grad(0)) results[0] = first_gradient(gradient, saved[1], settings...);
            if (context->needs_input_grad(1)) results[1] = second_gradient(gradient, saved[0], settings...);
          },
          values);
      return results;
    }

    static at::Tensor first_gradient(const at::Tensor& gradient, const at::Tensor& second,
                                     Settings... settings) {
      if (pass == Pass::backward_input) return call<Pass::forward>(gradient, second, settings...);
      if (pass == Pass::backward_weights) return call<Pass::forward>(second, gradient, settings...);
      return call<Pass::backward_input>(gradient, second, settings...);
    }

    static at::Tensor second_gradient(const at::Tensor& gradient, const at::Tensor& first,
                                      Settings... settings) {
      if (pass == Pass::backward_input) return call<Pass::backward_weights>(first, gradient, settings...);
      if (pass == Pass::backward_weights) return call<Pass::backward_input>(first, gradient, settings...);
      return call<Pass::backward_weights>(gradient, first, settings...);
    }
  };
};

/// Throws c10::Error unless both have `dimensions` dimensions, none empty, and one type and device.
inline void check_arguments(const char* name, const at::Tensor& first, const at::Tensor& second,
                            std::array<int, 2> dimensions) {
  TORCH_CHECK(first.dim() == dimensions[0] && second.dim() == dimensions[1] && first.numel() > 0 &&
                  second.numel() > 0,
              name, ": needs non-empty tensors of ", dimensions[0], " and ", dimensions[1],
              " dimensions, not ", first.sizes(), " and ", second.sizes());
  TORCH_CHECK(first.scalar_type() == second.scalar_type() && first.device() == second.device(), name,
              ": needs one type and device, not ", first.scalar_type(), " on ", first.device(), " and ",
              second.scalar_type(), " on ", second.device());
}

[[nodiscard]] inline int size_of(const at::Tensor& tensor, int dimension) {
  return c10::checked_convert<int>(tensor.size(dimension), "int");
}

template <class T>
[[nodiscard]] std::span<T> values_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<std::remove_const_t<T>>(), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace equipde
