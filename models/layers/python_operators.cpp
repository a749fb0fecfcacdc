// The layers' functions as PyTorch operators, for equipde.nn. A representation travels as its frequencies,
// and a field type as [N, flags, frequencies...], where flag 1 is for the group and 2 for mirrors.
#include <fmt/format.h>
#include <torch/library.h>

#include "data/error.hpp"
#include "models/layers/functions.hpp"
#include "models/layers/regularization.hpp"
#include "models/layers/resampling.hpp"

namespace equipde {
namespace {

using at::IntArrayRef;
using at::Tensor;
using std::int64_t;

int narrow(int64_t value) { return c10::checked_convert<int>(value, "int"); }

FieldType type_from(IntArrayRef code) {
  const int64_t flags = code.at(1);
  return ((flags & 1) != 0 ? FieldType::on_group : FieldType::on_plane)(
      narrow(code[0]), Representation(code.slice(2).vec()), (flags & 2) != 0);
}

/// `names` are those of the enumerators, in order.
template <class Enum>
Enum named(const char* what, std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw InputError(what, fmt::format(R"(must be "{}", not "{}")", fmt::join(names, R"(" or ")"), name));
}

Filtering filtering_from(IntArrayRef input, IntArrayRef output, int64_t window, std::string_view padding,
                         int64_t stride) {
  return {type_from(input), Representation(output.vec()), narrow(window),
          named<Padding>("padding", padding, {"same", "valid", "circular"}), narrow(stride)};
}

Pooling pooling_from(std::string_view name) { return named<Pooling>("pooling", name, {"mean", "max"}); }

UpsamplingOptions upsampling_from(int64_t factor, std::string_view interpolation, bool circular) {
  return {narrow(factor), named<Interpolation>("interpolation", interpolation, {"bilinear", "nearest"}),
          circular};
}

/// Defines an operator whose refusals reach Python as ValueError.
template <class Result, class... Arguments>
void define(torch::Library& library, const char* schema, Result (*function)(Arguments...)) {
  library.def(schema, [function](Arguments... arguments) -> Result {
    try {
      return function(arguments...);
    } catch (const InputError& error) {
      C10_THROW_ERROR(ValueError, error.what());
    }
  });
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(equipde, library) {
  define(
      library, "irreducible_representation(int frequency, int fields) -> int[]",
      +[](int64_t frequency, int64_t fields) {
        return Representation::irreducible(narrow(frequency), narrow(fields)).frequencies();
      });
  define(
      library, "regular_representation(int fields) -> int[]",
      +[](int64_t fields) { return Representation::regular(narrow(fields)).frequencies(); });
  define(
      library, "pseudoscalar_representation(int fields) -> int[]",
      +[](int64_t fields) { return Representation::pseudoscalar(narrow(fields)).frequencies(); });
  define(library, "type_name(int[] type) -> str", +[](IntArrayRef type) { return type_from(type).name(); });
  define(
      library, "type_channels(int[] type) -> int",
      +[](IntArrayRef type) { return type_from(type).channels(); });
  define(
      library, "turn_fields(Tensor fields, int[] type, int quarter_turns) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type, int64_t turns) {
        return type_from(type).turn(fields, narrow(turns));
      });
  define(
      library, "mirror_fields(Tensor fields, int[] type) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type) { return type_from(type).mirror(fields); });

  define(
      library, "require_domain(int[] type, bool on_group) -> ()",
      +[](IntArrayRef type, bool on_group) { require_domain(type_from(type), on_group); });
  define(
      library, "require_pointwise(int[] type) -> ()",
      +[](IntArrayRef type) { require_pointwise(type_from(type), "a pointwise nonlinearity"); });
  define(
      library, "require_poolable(int[] type, str pooling) -> ()",
      +[](IntArrayRef type, std::string_view pooling) {
        (void)pooled_type(type_from(type), pooling_from(pooling));
      });
  define(
      library, "require_chained(int[] given, int[] taken, int position) -> ()",
      +[](IntArrayRef given, IntArrayRef taken, int64_t position) {
        require_chained(type_from(given), type_from(taken), position);
      });

  define(
      library,
      "initial_weights(int[] input, int[] output, int window, str padding, int stride, int seed) -> Tensor",
      +[](IntArrayRef input, IntArrayRef output, int64_t window, std::string_view padding, int64_t stride,
          int64_t seed) {
        return filtering_from(input, output, window, padding, stride).initial_weights(seed, 0);
      });
  define(
      library,
      "filter_fields(Tensor fields, Tensor weights, Tensor? bias, int[] input, int[] output, int window, str "
      "padding, int stride=1) -> Tensor",
      +[](const Tensor& fields, const Tensor& weights, const std::optional<Tensor>& bias, IntArrayRef input,
          IntArrayRef output, int64_t window, std::string_view padding, int64_t stride) {
        return filtering_from(input, output, window, padding, stride)
            .apply(fields, weights, bias.value_or(Tensor()));
      });
  define(
      library, "pool_orientations(Tensor fields, int[] type, str pooling) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type, std::string_view pooling) {
        return pool_orientations(type_from(type), fields, pooling_from(pooling));
      });
  define(
      library, "gate_by_norm(Tensor fields, Tensor bias, int[] type) -> Tensor",
      +[](const Tensor& fields, const Tensor& bias, IntArrayRef type) {
        return gate_by_norm(type_from(type), fields, bias);
      });
}

TORCH_LIBRARY_FRAGMENT(equipde, library) {
  define(
      library, "require_cells_poolable(int[] type, str pooling, int window, int stride) -> ()",
      +[](IntArrayRef type, std::string_view pooling, int64_t window, int64_t stride) {
        require_poolable(type_from(type), {pooling_from(pooling), narrow(window), narrow(stride)});
      });
  define(
      library, "pool_cells(Tensor fields, int[] type, str pooling, int window, int stride) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type, std::string_view pooling, int64_t window, int64_t stride) {
        return pool_cells(type_from(type), fields, {pooling_from(pooling), narrow(window), narrow(stride)});
      });

  define(
      library, "require_upsampling(int factor, str interpolation, bool circular) -> ()",
      +[](int64_t factor, std::string_view interpolation, bool circular) {
        require_valid(upsampling_from(factor, interpolation, circular));
      });
  define(
      library, "upsample(Tensor fields, int[] type, int factor, str interpolation, bool circular) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type, int64_t factor, std::string_view interpolation,
          bool circular) {
        return upsample(type_from(type), fields, upsampling_from(factor, interpolation, circular));
      });

  define(
      library, "require_normalization(float momentum, float epsilon) -> ()",
      +[](double momentum, double epsilon) { require_valid(NormalizationOptions{momentum, epsilon}); });
  define(
      library,
      "normalize_batch(Tensor fields, Tensor weight, Tensor bias, Tensor(a!) running_mean, Tensor(b!) "
      "running_var, "
      "int[] type, float momentum, float epsilon, bool training) -> Tensor",
      +[](const Tensor& fields, const Tensor& weight, const Tensor& bias, const Tensor& mean,
          const Tensor& variance, IntArrayRef type, double momentum, double epsilon, bool training) {
        return normalize_batch(type_from(type), fields, {weight, bias, mean, variance}, {momentum, epsilon},
                               training);
      });

  define(
      library, "require_dropout(float probability, bool per_cell) -> ()",
      +[](double probability, bool per_cell) { require_valid(DropoutOptions{probability, per_cell}); });
  define(
      library,
      "drop_fields(Tensor fields, int[] type, float probability, bool per_cell, bool training) -> Tensor",
      +[](const Tensor& fields, IntArrayRef type, double probability, bool per_cell, bool training) {
        return drop_fields(type_from(type), fields, {probability, per_cell}, training);
      });
}

}  // namespace equipde
