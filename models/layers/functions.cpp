#include "models/layers/functions.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "data/base/random.hpp"
#include "data/error.hpp"
#include "kernels/filter_basis.hpp"
#include "models/layers/group_convolution.hpp"
#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;

void require_sizes(const Tensor& tensor, at::IntArrayRef sizes, const char* user, const char* what) {
  if (tensor.sizes() == sizes) return;
  throw InputError(user, fmt::format("needs {} shaped [{}], not [{}]", what, fmt::join(sizes, ", "),
                                     fmt::join(tensor.sizes(), ", ")));
}

}  // namespace

Filtering::Filtering(FieldType input, Representation output, int window, Padding padding)
    : input_(std::move(input)),
      output_(FieldType::on_group(input_.orientations(), std::move(output))),
      window_(window),
      padding_(padding == Padding::same ? window / 2 : 0) {
  if (window < 1 || window > widest_window || window % 2 == 0) {
    throw InputError(name(), fmt::format("needs an odd window from 1 to {}, not {}", widest_window, window));
  }
}

const char* Filtering::name() const { return input_.is_on_group() ? "group convolution" : "lifting"; }

std::vector<std::int64_t> Filtering::weight_sizes() const {
  const std::int64_t functions = basis_size(input_.orientations(), window_);
  if (input_.is_on_group()) return {output_.channels(), input_.channels(), input_.orientations(), functions};
  return {output_.channels(), input_.channels(), functions};
}

Tensor Filtering::initial_weights(std::uint64_t seed, std::uint64_t stream) const {
  Tensor weights = at::empty(weight_sizes(), at::kFloat);
  const double bound = std::sqrt(6.0 * weights.size(0) / weights.numel());
  Random random(seed, stream);
  std::generate_n(weights.data_ptr<float>(), weights.numel(), [&] { return random.uniform(-bound, bound); });
  return weights;
}

/// The filter at orientation θ is K(θ⁻¹ ·) ρ(θ)⁻¹, and ρ is orthogonal.
Tensor Filtering::lift_fields(const Tensor& fields, const Tensor& weights) const {
  const int orientations = input_.orientations();
  const Tensor basis = turned_basis(orientations, window_, weights.options());
  const Tensor filters = weights.matmul(basis.transpose(0, 1).flatten(1)).unflatten(2, {orientations, -1});
  const Tensor bank =
      input_.twist(filters, 1).transpose(1, 2).reshape({-1, weights.size(1), window_, window_});
  const Tensor padded =
      padding_ == 0 ? fields : at::constant_pad_nd(fields, {padding_, padding_, padding_, padding_});
  const Tensor lifted = lift(padded, bank);
  return at::_unsafe_view(lifted,
                          {lifted.size(0), weights.size(0), orientations, lifted.size(2), lifted.size(3)});
}

Tensor Filtering::apply(const Tensor& fields, const Tensor& weights, const Tensor& bias) const {
  input_.check(fields, name());
  require_sizes(weights, weight_sizes(), name(), "weights");
  if (bias.defined()) require_sizes(bias, {output_.channels()}, name(), "a bias");
  if (fields.scalar_type() != weights.scalar_type() || fields.device() != weights.device()) {
    throw InputError(name(), fmt::format("has {} weights on {}, but was given {} fields on {}",
                                         toString(weights.scalar_type()), weights.device().str(),
                                         toString(fields.scalar_type()), fields.device().str()));
  }
  if (fields.size(0) == 0 || std::min(fields.size(-1), fields.size(-2)) + 2 * padding_ < window_) {
    throw InputError(name(), fmt::format("a window of {} cells leaves nothing of fields shaped [{}]", window_,
                                         fmt::join(fields.sizes(), ", ")));
  }
  const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
  // Definition 2 is a convolution of scalars between two twists. A constant added there is equivariant.
  const Tensor result = input_.is_on_group() ? convolve(input_.twist(fields, -1), weights, window_, padding_)
                                             : lift_fields(fields, weights);
  if (bias.defined()) result.add_(bias.view({-1, 1, 1, 1}));
  return output_.twist(result, 1);
}

void require_domain(const FieldType& type, bool on_group) {
  if (type.is_on_group() == on_group) return;
  throw InputError(on_group ? "group convolution" : "lifting",
                   fmt::format("needs fields on the {}, not {}", on_group ? "group" : "plane", type.name()));
}

void require_pointwise(const FieldType& type, const char* user) {
  if (type.only_permutes()) return;
  throw InputError(user, fmt::format("would break the equivariance of {}; use trivial or regular fields here",
                                     type.name()));
}

FieldType pooled_type(const FieldType& type, Pooling pooling) {
  if (!type.is_on_group()) {
    throw InputError("orientation pooling", fmt::format("needs fields on the group, not {}", type.name()));
  }
  if (pooling == Pooling::max) require_pointwise(type, "max pooling");
  return FieldType::on_plane(type.orientations(), type.representation());
}

Tensor pool_orientations(const FieldType& type, const Tensor& fields, Pooling pooling) {
  type.check(fields, "orientation pooling");
  return pooling == Pooling::max ? fields.amax(2) : fields.mean(2);
}

Tensor gate_by_norm(const FieldType& type, const Tensor& fields, const Tensor& bias) {
  type.check(fields, "norm nonlinearity");
  require_sizes(bias, {std::ssize(type.representation().frequencies())}, "norm nonlinearity", "a bias");
  const Tensor owners = at::tensor(type.channel_fields()).to(fields.device());
  const Tensor values = fields.flatten(2);
  const Tensor start = bias.view({1, -1, 1}).expand({values.size(0), -1, values.size(2)});
  const Tensor gates = start.index_add(1, owners, values.square()).sigmoid();
  return (values * gates.index_select(1, owners)).view(fields.sizes());
}

void require_chained(const FieldType& given, const FieldType& taken, std::int64_t position) {
  if (given == taken) return;
  throw InputError(fmt::format("layer {}", position),
                   fmt::format("takes {}, but would be given {}", taken.name(), given.name()));
}

}  // namespace equipde
