#include "models/layers/constants.hpp"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "kernels/filter_basis.hpp"
#include "models/layers/group_convolution.hpp"

namespace equipde {
namespace {

using at::Tensor;

// Each operator takes an empty tensor, which gives its result a type and a device.

Tensor make_values(const Tensor& like, at::ArrayRef<double> values) {
  return at::tensor(values).to(like.options());
}

Tensor shape_values(const Tensor& like, at::ArrayRef<double> values) {
  return like.new_empty(std::ssize(values));
}

Tensor make_basis(const Tensor& like, std::int64_t orientations, std::int64_t window) {
  TORCH_CHECK(orientations >= 1 && window % 2 == 1 && window <= widest_window, "basis: C", orientations,
              " has none for a window of ", window);
  return turned_basis(c10::checked_convert<int>(orientations, "int"), static_cast<int>(window),
                      like.options())
      .clone();
}

Tensor shape_basis(const Tensor& like, std::int64_t orientations, std::int64_t window) {
  return like.new_empty(
      {orientations, basis_size(static_cast<int>(orientations), static_cast<int>(window)), window, window});
}

Tensor call_values(at::ArrayRef<double> values, const at::TensorOptions& options) {
  static const auto handle =
      c10::Dispatcher::singleton().findSchemaOrThrow("equipde::constant", "").typed<decltype(make_values)>();
  return handle.call(at::empty({0}, options), values);
}

}  // namespace

Tensor constant(const std::vector<std::int64_t>& indices, const Tensor& like) {
  return call_values(std::vector<double>(indices.begin(), indices.end()), like.options().dtype(at::kLong));
}

Tensor constant(const std::vector<double>& values, const Tensor& like) {
  return call_values(values, like.options());
}

Tensor constant_basis(int orientations, int window, const Tensor& like) {
  static const auto handle = c10::Dispatcher::singleton()
                                 .findSchemaOrThrow("equipde::constant_basis", "")
                                 .typed<decltype(make_basis)>();
  return handle.call(at::empty({0}, like.options()), orientations, window);
}

TORCH_LIBRARY_FRAGMENT(equipde, library) {
  library.def("constant(Tensor like, float[] values) -> Tensor");
  library.def("constant_basis(Tensor like, int orientations, int window) -> Tensor");
}

TORCH_LIBRARY_IMPL(equipde, CompositeExplicitAutograd, library) {
  library.impl("constant", make_values);
  library.impl("constant_basis", make_basis);
}

TORCH_LIBRARY_IMPL(equipde, Meta, library) {
  library.impl("constant", shape_values);
  library.impl("constant_basis", shape_basis);
}

}  // namespace equipde
