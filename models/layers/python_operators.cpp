// The layers' functions as PyTorch operators, for equipde.nn. A representation travels as its frequencies,
// and a field type as [N, whether it is on the group, frequencies...].
#include <fmt/format.h>
#include <torch/library.h>

#include "data/error.hpp"
#include "models/layers/functions.hpp"

namespace equipde {
namespace {

using at::IntArrayRef;
using at::Tensor;
using std::int64_t;

int narrow(int64_t value) { return c10::checked_convert<int>(value, "int"); }

FieldType type_from(IntArrayRef code) {
  return (code.at(1) != 0 ? FieldType::on_group : FieldType::on_plane)(narrow(code[0]),
                                                                       Representation(code.slice(2).vec()));
}

bool is_first(const char* what, std::string_view name, std::string_view first, std::string_view second) {
  if (name == first || name == second) return name == first;
  throw InputError(what, fmt::format(R"(must be "{}" or "{}", not "{}")", first, second, name));
}

Filtering filtering_from(IntArrayRef input, IntArrayRef output, int64_t window, std::string_view padding) {
  return {type_from(input), Representation(output.vec()), narrow(window),
          is_first("padding", padding, "same", "valid") ? Padding::same : Padding::valid};
}

Pooling pooling_from(std::string_view name) {
  return is_first("pooling", name, "mean", "max") ? Pooling::mean : Pooling::max;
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
      library, "initial_weights(int[] input, int[] output, int window, str padding, int seed) -> Tensor",
      +[](IntArrayRef input, IntArrayRef output, int64_t window, std::string_view padding, int64_t seed) {
        return filtering_from(input, output, window, padding).initial_weights(seed, 0);
      });
  define(
      library,
      "filter_fields(Tensor fields, Tensor weights, Tensor? bias, int[] input, int[] output, int window, str "
      "padding) -> Tensor",
      +[](const Tensor& fields, const Tensor& weights, const std::optional<Tensor>& bias, IntArrayRef input,
          IntArrayRef output, int64_t window, std::string_view padding) {
        return filtering_from(input, output, window, padding).apply(fields, weights, bias.value_or(Tensor()));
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

}  // namespace equipde
