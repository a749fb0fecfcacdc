#include "models/layers/regularization.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "data/error.hpp"
#include "models/layers/arguments.hpp"
#include "models/layers/constants.hpp"

namespace equipde {
namespace {

using at::Tensor;

constexpr const char* normalization = "batch normalization";

/// Like `narrow`, whose gradient would copy even a whole tensor.
Tensor part_of(const Tensor& tensor, int dimension, std::int64_t first, std::int64_t count) {
  return tensor.sym_size(dimension) == count ? tensor : tensor.narrow(dimension, first, count);
}

/// Batch normalization of `values` [batch, fields, samples] about a mean of zero.
Tensor scale_batch(const Tensor& values, const NormalizationState& state, const NormalizationOptions& options,
                   bool training) {
  const Tensor mean_square = training ? values.square().mean(at::IntArrayRef{0, 2}) : state.running_var;
  if (training) state.running_var.lerp_(mean_square.detach(), options.momentum);
  return values * (state.weight * (mean_square + options.epsilon).rsqrt()).unsqueeze(1);
}

}  // namespace

void require_valid(const NormalizationOptions& options) {
  if (options.momentum >= 0 && options.momentum <= 1 && options.epsilon > 0) return;
  throw InputError(normalization,
                   fmt::format("needs a momentum from 0 to 1 and a positive epsilon, not {} and {}",
                               options.momentum, options.epsilon));
}

Tensor normalize_batch(const FieldType& type, const Tensor& fields, const NormalizationState& state,
                       const NormalizationOptions& options, bool training) {
  type.check(fields, normalization);
  for (const Tensor& entries : {state.weight, state.bias, state.running_mean, state.running_var}) {
    require_sizes(entries, {type.fields()}, normalization, "parameters and statistics");
  }
  const Tensor input = in_precision_of(state.weight, fields, normalization);
  std::vector<Tensor> results, means, variances;
  std::int64_t field = 0;
  std::int64_t channel = 0;
  for (const auto [frequency, count] : type.representation().runs()) {
    const int components = type.components(frequency);
    const Tensor part = part_of(input, 1, channel, count * components);
    const Tensor values = part.unflatten(1, {count, components}).flatten(2);
    if (training && values.sym_size(0) * values.sym_size(2) < 2) {
      throw InputError(normalization,
                       fmt::format("training needs several values of each field, not fields shaped [{}]",
                                   sizes_text(fields)));
    }
    const auto own = [&](const Tensor& entries) { return part_of(entries, 0, field, count); };
    // The statistics are copies, since gradients need them as they were and views would share their changes.
    const NormalizationState run{own(state.weight), own(state.bias), own(state.running_mean).clone(),
                                 own(state.running_var).clone()};
    const Tensor result =
        type.only_permutes(frequency)
            ? at::batch_norm(values, run.weight, run.bias, run.running_mean, run.running_var, training,
                             options.momentum, options.epsilon, /*cudnn_enabled=*/true)
            : scale_batch(values, run, options, training);
    results.push_back(result.reshape_symint(part.sym_sizes()));
    means.push_back(run.running_mean);
    variances.push_back(run.running_var);
    field += count;
    channel += count * components;
  }
  if (training) {
    state.running_mean.copy_(at::cat(means));
    state.running_var.copy_(at::cat(variances));
  }
  return results.size() == 1 ? results[0] : at::cat(results, 1);
}

void require_valid(const DropoutOptions& options) {
  if (options.probability >= 0 && options.probability <= 1) return;
  throw InputError("dropout", fmt::format("needs a probability from 0 to 1, not {}", options.probability));
}

Tensor drop_fields(const FieldType& type, const Tensor& fields, const DropoutOptions& options,
                   bool training) {
  type.check(fields, "dropout");
  if (!training) return fields;
  std::vector<c10::SymInt> draws = fields.sym_sizes().vec();
  draws[1] = type.fields();
  std::fill(draws.begin() + 2, draws.end() - (options.per_cell ? 2 : 0), 1);
  const Tensor factors =
      at::dropout(at::ones_symint(draws, fields.options()), options.probability, /*train=*/true);
  return fields * factors.index_select(1, constant(type.channel_fields(), fields));
}

}  // namespace equipde
