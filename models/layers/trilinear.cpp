#include "models/layers/trilinear.hpp"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>

#include <algorithm>
#include <functional>

namespace equipde {
namespace {

using at::Tensor;
using enum Pass;
namespace autograd = torch::autograd;

constexpr std::array passes{forward, backward_input, backward_weights};

int index_of(Pass pass) { return static_cast<int>(pass); }

/// The passes whose results have the shapes of this one's two arguments.
std::array<Pass, 2> arguments_of(Pass pass) {
  return {pass == forward ? backward_input : forward,
          pass == backward_weights ? backward_input : backward_weights};
}

/// The output, the input and the weights, in the order of the passes that give them.
using Operands = std::array<Tensor, 3>;

/// The operand that `pass` gives, from the other two. What stands in its own place lends its sizes.
Tensor complete(const Trilinear& form, Pass pass, const Operands& operands,
                const std::vector<c10::IValue>& settings) {
  const auto [first, second] = arguments_of(pass);
  return form.call({pass, operands[index_of(first)], operands[index_of(second)],
                    pass == forward ? std::vector<c10::SymInt>{} : operands[index_of(pass)].sym_sizes().vec(),
                    settings});
}

Operands operands_of(Pass pass, const Tensor& result, const Tensor& first, const Tensor& second) {
  Operands operands;
  operands[index_of(pass)] = result;
  operands[index_of(arguments_of(pass)[0])] = first;
  operands[index_of(arguments_of(pass)[1])] = second;
  return operands;
}

/// A node like those of LibTorch's own operators, since torch.func refuses a C++ `autograd::Function`.
class TrilinearBackward : public autograd::Node {
 public:
  TrilinearBackward(const Trilinear& form, const TrilinearCall& call)
      : Node(autograd::collect_next_edges(call.first, call.second)),
        form_(form),
        pass_(call.pass),
        first_(call.first, /*is_output=*/false),
        second_(call.second, /*is_output=*/false),
        settings_(call.settings) {}

  [[nodiscard]] std::string name() const override {
    return fmt::format("{} backward", form_.names[index_of(pass_)]);
  }

  void release_variables() override {
    const std::scoped_lock lock(mutex_);
    first_.reset_data();
    second_.reset_data();
  }

 protected:
  autograd::variable_list apply(autograd::variable_list&& gradients) override {
    const std::scoped_lock lock(mutex_);
    autograd::variable_list results(2);
    if (!gradients[0].defined()) return results;
    const Operands operands =
        operands_of(pass_, gradients[0].contiguous(), first_.unpack(), second_.unpack());
    for (std::size_t n = 0; n < results.size(); ++n) {
      if (task_should_compute_output(n))
        results[n] = complete(form_, arguments_of(pass_)[n], operands, settings_);
    }
    return results;
  }

 private:
  Trilinear form_;
  Pass pass_;
  autograd::SavedVariable first_;
  autograd::SavedVariable second_;
  std::vector<c10::IValue> settings_;
};

/// The product rule, for forward-mode differentiation.
void add_tangent(const Trilinear& form, const TrilinearCall& call, const Tensor& result) {
  constexpr std::uint64_t level = 0;  // The only one: torch.func nests by wrapping tensors.
  Tensor tangent;
  for (const auto varied : {&TrilinearCall::first, &TrilinearCall::second}) {
    if (!autograd::isFwGradDefined(call.*varied)) continue;
    TrilinearCall term = call;
    term.first = call.first._fw_primal(level);
    term.second = call.second._fw_primal(level);
    term.*varied = (call.*varied)._fw_grad(level);
    tangent = tangent.defined() ? tangent + form.call(term) : form.call(term);
  }
  if (tangent.defined()) result._set_fw_grad(tangent, level, /*is_inplace_op=*/false);
}

Tensor call_and_record(const Trilinear& form, const TrilinearCall& call) {
  const Tensor result = [&] {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return form.call(call);
  }();
  if (autograd::compute_requires_grad(call.first, call.second)) {
    autograd::set_history(result, {new TrilinearBackward(form, call), autograd::deleteNode});
  }
  add_tangent(form, call, result);
  return result;
}

/// Takes a pass's arguments off the dispatcher's stack.
class BoxedPass : public c10::OperatorKernel {
 public:
  using Function = std::function<Tensor(const TrilinearCall&)>;

  BoxedPass(Pass pass, Function function) : pass_(pass), function_(std::move(function)) {}

  void operator()(const c10::OperatorHandle& handle, c10::DispatchKeySet /*keys*/, c10::Stack* stack) const {
    const auto arguments = stack->end() - std::ssize(handle.schema().arguments());
    const bool sized = pass_ != forward;
    const TrilinearCall call{pass_,
                             arguments[0].toTensor(),
                             arguments[1].toTensor(),
                             sized ? arguments[2].toSymIntVector() : std::vector<c10::SymInt>{},
                             {arguments + (sized ? 3 : 2), stack->end()}};
    stack->erase(arguments, stack->end());
    stack->emplace_back(function_(call));
  }

 private:
  Pass pass_;
  Function function_;
};

torch::CppFunction boxed(Pass pass, BoxedPass::Function function) {
  return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<BoxedPass>(pass, std::move(function)));
}

}  // namespace

at::IntArrayRef TrilinearCall::input_sizes() const {
  return pass == backward_input ? C10_AS_INTARRAYREF_SLOW(sizes) : (pass == forward ? first : second).sizes();
}

at::IntArrayRef TrilinearCall::weight_sizes() const {
  return pass == backward_weights ? C10_AS_INTARRAYREF_SLOW(sizes) : second.sizes();
}

void TrilinearCall::check(const char* name, std::size_t input_dimensions,
                          std::size_t weight_dimensions) const {
  TORCH_CHECK(input_sizes().size() == input_dimensions && weight_sizes().size() == weight_dimensions &&
                  std::ranges::min(input_sizes()) > 0 && std::ranges::min(weight_sizes()) > 0,
              name, ": needs non-empty tensors of ", input_dimensions, " and ", weight_dimensions,
              " dimensions, not ", input_sizes(), " and ", weight_sizes());
  TORCH_CHECK(first.scalar_type() == second.scalar_type() && first.device() == second.device(), name,
              ": needs one type and device, not ", first.scalar_type(), " on ", first.device(), " and ",
              second.scalar_type(), " on ", second.device());
}

void Trilinear::define(torch::Library& library, std::string_view settings, OutputSizes output_sizes) const {
  constexpr std::array operands{"Tensor input, Tensor weights",
                                "Tensor output_gradient, Tensor weights, SymInt[] sizes",
                                "Tensor output_gradient, Tensor input, SymInt[] sizes"};
  const auto recorded = [form = *this](const TrilinearCall& call) { return call_and_record(form, call); };
  const auto shaped = [output_sizes](const TrilinearCall& call) {
    return at::empty_symint(call.pass == forward ? output_sizes(call) : call.sizes, call.first.options());
  };
  for (const Pass pass : passes) {
    const char* name = names[index_of(pass)];
    library.def(fmt::format("{}({}, {}) -> Tensor", name, operands[index_of(pass)], settings).c_str());
    library.impl(name, torch::dispatch(c10::DispatchKey::Autograd, boxed(pass, recorded)));
    library.impl(name, torch::dispatch(c10::DispatchKey::Meta, boxed(pass, shaped)));
  }
}

void Trilinear::implement(torch::Library& library, Kernel kernel) const {
  for (const Pass pass : passes) library.impl(names[index_of(pass)], boxed(pass, kernel));
}

Tensor Trilinear::call(const TrilinearCall& arguments) const {
  c10::Stack stack{arguments.first, arguments.second};
  if (arguments.pass != forward) stack.emplace_back(c10::SymIntArrayRef(arguments.sizes));
  stack.insert(stack.end(), arguments.settings.begin(), arguments.settings.end());
  c10::Dispatcher::singleton().findSchemaOrThrow(names[index_of(arguments.pass)], "").callBoxed(stack);
  return std::move(stack[0]).toTensor();
}

}  // namespace equipde
