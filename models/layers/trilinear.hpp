// What the operators that are linear in an input and in weights share: dispatch, derivatives and checks.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/library.h>

#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace equipde {

/// Their arguments are (input, weights), (output's gradient, weights) and (output's gradient, input).
enum class Pass : std::uint8_t { forward, backward_input, backward_weights };

struct TrilinearCall {
  Pass pass;
  at::Tensor first;
  at::Tensor second;
  /// Of a backward pass's result, which a stride leaves open. The forward pass has none.
  std::vector<c10::SymInt> sizes;
  std::vector<c10::IValue> settings;

  /// The sizes of the input and the weights, or of their gradients.
  [[nodiscard]] at::IntArrayRef input_sizes() const;
  [[nodiscard]] at::IntArrayRef weight_sizes() const;

  /// Throws c10::Error unless there is one type and device, and the input and weights have these dimensions,
  /// none empty.
  void check(const char* name, std::size_t input_dimensions, std::size_t weight_dimensions) const;
};

/// The three passes are the partial derivatives of one trilinear form, so each one's derivatives, in either
/// mode and to any order, are the others.
struct Trilinear {
  using OutputSizes = std::vector<c10::SymInt> (*)(const TrilinearCall&);
  using Kernel = at::Tensor (*)(const TrilinearCall&);

  std::array<const char*, 3> names;  ///< Of the passes' operators.

  /// Registers the operators, their derivatives and their shapes. `settings` is the end of their schemas.
  void define(torch::Library& library, std::string_view settings, OutputSizes output_sizes) const;
  /// Registers a device's kernel, which gives contiguous results.
  void implement(torch::Library& library, Kernel kernel) const;

  [[nodiscard]] at::Tensor call(const TrilinearCall& arguments) const;
};

[[nodiscard]] inline int narrow_size(std::int64_t size) { return c10::checked_convert<int>(size, "int"); }

template <class T>
[[nodiscard]] std::span<T> values_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<std::remove_const_t<T>>(), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace equipde
