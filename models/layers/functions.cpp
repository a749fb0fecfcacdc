#include "models/layers/functions.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "data/base/random.hpp"
#include "data/error.hpp"
#include "kernels/filter_basis.hpp"
#include "models/layers/arguments.hpp"
#include "models/layers/circular_padding.hpp"
#include "models/layers/constants.hpp"
#include "models/layers/group_convolution.hpp"
#include "models/layers/lifting.hpp"

namespace equipde {
namespace {

using at::Tensor;

/// `tensor` [a, b, c, y, x] or [a, b, y, x] as [a, channels, elements, y, x]. It is no view, so that changing
/// it in place costs the gradient nothing.
Tensor on_group(const Tensor& tensor, const FieldType& type) {
  return at::_unsafe_view_symint(tensor, {tensor.sym_size(0), type.channels(), type.group().order(),
                                          tensor.sym_size(-2), tensor.sym_size(-1)});
}

}  // namespace

Filtering::Filtering(FieldType input, Representation output, int window, Padding padding, int stride)
    : input_(std::move(input)),
      output_(FieldType::on_group(input_.orientations(), std::move(output), input_.group().mirrors)),
      window_(window),
      padding_(padding == Padding::valid ? 0 : window / 2),
      circular_(padding == Padding::circular),
      stride_(stride) {
  if (window < 1 || window > widest_window || window % 2 == 0) {
    throw InputError(name(), fmt::format("needs an odd window from 1 to {}, not {}", widest_window, window));
  }
  if (stride < 1 || stride > widest_window) {
    throw InputError(name(), fmt::format("needs a stride from 1 to {}, not {}", widest_window, stride));
  }
}

const char* Filtering::name() const { return input_.is_on_group() ? "group convolution" : "lifting"; }

std::vector<std::int64_t> Filtering::weight_sizes() const {
  const std::int64_t functions = basis_size(input_.orientations(), window_);
  if (input_.is_on_group()) return {output_.channels(), input_.channels(), input_.group().order(), functions};
  return {output_.channels(), input_.channels(), functions};
}

Tensor Filtering::initial_weights(std::uint64_t seed, std::uint64_t stream) const {
  Tensor weights = at::empty(weight_sizes(), at::kFloat);
  const double bound = std::sqrt(6.0 * weights.size(0) / weights.numel());
  Random random(seed, stream);
  std::generate_n(weights.data_ptr<float>(), weights.numel(), [&] { return random.uniform(-bound, bound); });
  return weights;
}

/// The weights, and after them along dimension 2 those of the filters mirrored in y.
Tensor Filtering::with_mirror_images(const Tensor& weights) const {
  if (input_.orientations() == 1) {
    return at::cat({weights, weights.unflatten(3, {window_, window_}).flip(3).flatten(3)}, 2);
  }
  std::vector<double> signs(ring_functions(window_ / 2));
  for (int function = 0; function < std::ssize(signs); ++function)
    signs[function] = harmonic_of(function) < 0 ? -1 : 1;
  return at::cat({weights, weights * constant(signs, weights)}, 2);
}

/// The filter at element g is K(g⁻¹ ·) ρ(g)⁻¹, and ρ is orthogonal.
Tensor Filtering::lift_fields(const Tensor& fields, const Tensor& weights) const {
  const PointGroup& group = input_.group();
  const Tensor basis = constant_basis(group.orientations, window_, weights).transpose(0, 1).flatten(1);
  const Tensor unturned = group.mirrors ? with_mirror_images(weights.unsqueeze(2)) : weights;
  const Tensor filters = unturned.matmul(basis).flatten(2).unflatten(2, {group.order(), -1});
  const Tensor bank =
      input_.twist(filters, 1).transpose(1, 2).reshape({-1, input_.channels(), window_, window_});
  const Tensor padded = padding_ == 0 ? fields
                        : circular_   ? pad_circularly(fields, padding_)
                                      : at::constant_pad_nd(fields, {padding_, padding_, padding_, padding_});
  return on_group(lift(padded, bank, stride_), output_);
}

/// A scalar on D_N is two on C_N, its mirrored elements and the others. Between two such, the weights for a
/// difference of d steps are those at g⁻¹s, mirrored if the input's element g is.
Tensor Filtering::convolve_scalars(const Tensor& fields, const Tensor& weights) const {
  const auto convolve_turns = [&](const Tensor& input, const Tensor& turning_weights) {
    return convolve(input, turning_weights, window_, padding_, ConvolutionMethod::automatic, stride_,
                    circular_);
  };
  const PointGroup& group = input_.group();
  if (!group.mirrors) return convolve_turns(fields, weights);
  const int n = group.orientations;
  std::vector<std::int64_t> sources;
  for (const bool to_mirrored : {false, true}) {
    for (const bool from_mirrored : {false, true}) {
      for (int d = 0; d < n; ++d) {
        const int relative =
            group.product(group.inverse(group.element(0, from_mirrored)), group.element(d, to_mirrored));
        sources.push_back((from_mirrored ? group.order() : 0) + relative);
      }
    }
  }
  const Tensor paired = with_mirror_images(weights)
                            .index_select(2, constant(sources, weights))
                            .unflatten(2, {2, 2, n})
                            .transpose(1, 2)
                            .reshape({2 * output_.channels(), 2 * input_.channels(), n, -1});
  return on_group(convolve_turns(fields.unflatten(2, {2, n}).flatten(1, 2), paired), output_);
}

Tensor Filtering::apply(const Tensor& fields, const Tensor& weights, const Tensor& bias) const {
  input_.check(fields, name());
  require_sizes(weights, weight_sizes(), name(), "weights");
  if (bias.defined()) require_sizes(bias, {output_.channels()}, name(), "a bias");
  const Tensor input = in_precision_of(weights, fields, name());
  require_window_fits(input, window_, padding_, name());
  if (circular_ && (input.sym_size(-2) < padding_ || input.sym_size(-1) < padding_)) {
    throw InputError(name(),
                     fmt::format("circular padding needs at least {} cells each way, not fields shaped [{}]",
                                 padding_, sizes_text(input)));
  }
  const c10::impl::ExcludeDispatchKeyGuard full_precision(c10::autocast_dispatch_keyset);
  // Definition 2 is a convolution of scalars between two twists. A constant added there is equivariant.
  const Tensor result =
      input_.is_on_group() ? convolve_scalars(input_.twist(input, -1), weights) : lift_fields(input, weights);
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
  return FieldType::on_plane(type.orientations(), type.representation(), type.group().mirrors);
}

Tensor pool_orientations(const FieldType& type, const Tensor& fields, Pooling pooling) {
  type.check(fields, "orientation pooling");
  return pooling == Pooling::max ? fields.amax(2) : fields.mean(2);
}

Tensor gate_by_norm(const FieldType& type, const Tensor& fields, const Tensor& bias) {
  type.check(fields, "norm nonlinearity");
  require_sizes(bias, {type.fields()}, "norm nonlinearity", "a bias");
  const Tensor values = in_precision_of(bias, fields, "norm nonlinearity").flatten(2);
  const Tensor owners = constant(type.channel_fields(), values);
  const Tensor start = bias.view({1, -1, 1}).expand_symint({values.sym_size(0), -1, values.sym_size(2)});
  const Tensor gates = start.index_add(1, owners, values.square()).sigmoid();
  return (values * gates.index_select(1, owners)).reshape_symint(fields.sym_sizes());
}

void require_chained(const FieldType& given, const FieldType& taken, std::int64_t position) {
  if (given == taken) return;
  throw InputError(fmt::format("layer {}", position),
                   fmt::format("takes {}, but would be given {}", taken.name(), given.name()));
}

}  // namespace equipde
