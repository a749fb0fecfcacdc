#include "solver/operator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "data/base/checksum.hpp"
#include "data/error.hpp"
#include "solver/operators/builtin_models.hpp"
#include "solver/operators/certificate.hpp"
#include "solver/operators/classical_stencils.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde {
namespace {

struct Classical {
  std::string_view name;
  Stencils (*family)(int order);
  int order;
  std::string_view smallest_of_family;
};

constexpr std::array<Classical, 6> classical_operators{{
    {"fd2", central_differences, 2, "fd2"},
    {"fd4", central_differences, 4, "fd2"},
    {"fd6", central_differences, 6, "fd2"},
    {"fd8", central_differences, 8, "fd2"},
    {"iso2", isotropic_differences, 2, "iso2"},
    {"iso4", isotropic_differences, 4, "iso2"},
}};

constexpr std::array<std::string_view, 3> deep_kinds{"se2-cnn", "r2-cnn", "pinn"};
constexpr std::string_view builtin_network = "se2-cnn";

/// Steps leave room for a network that is this much stiffer than second-order differences.
constexpr double network_allowance = 1.5;

/// The entry of that name, or null.
template <class Table>
const auto* find_named(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Table::value_type::name);
  return found == table.end() ? nullptr : &*found;
}

std::string identity_of(const std::string& name, std::span<const double> weights) {
  return fmt::format("{} (crc32 {:08x})", name, checksum(std::as_bytes(weights)));
}

std::string identity_of(const std::string& name, const Stencils& stencils) {
  std::vector<double> weights;
  for (const Stencil* stencil : {&stencils.dx, &stencils.lap, &stencils.p, &stencils.q}) {
    for (int dy = 0; dy <= stencil->radius(); ++dy) {
      for (int dx = 0; dx <= stencil->radius(); ++dx) weights.push_back(stencil->weight(dx, dy));
    }
  }
  return identity_of(name, weights);
}

bool is_deep(const ModelFile& model) { return std::ranges::count(deep_kinds, model.kind) > 0; }

Operator deep_operator(const std::string& name, ModelFile model, const std::filesystem::path& file) {
  std::vector<double> weights;
  for (const auto& [key, array] : model.weights)
    weights.insert(weights.end(), array.values.begin(), array.values.end());
  const Stencils stencils = central_differences(2);
  Operator op{{name, identity_of(name, weights), stencils, certify(stencils)}, model.training, file};
  for (const auto& [key, entry] : certificate_entries) op.certificate.*entry *= network_allowance;
  const auto shared = std::make_shared<const ModelFile>(std::move(model));
  if (shared->kind == "pinn") {
    op.model = StepModel{shared};
  } else {
    op.model = InvariantModel{shared};
  }
  return op;
}

/// A name with neither folder nor extension that no file has was probably meant as a built-in one.
void refuse_misspelt_builtin(const std::filesystem::path& name, const std::filesystem::path& path) {
  std::error_code ignored;
  if (name.has_extension() || name.has_parent_path() || std::filesystem::is_regular_file(path, ignored))
    return;
  std::vector<std::string> names = builtin_operator_names();
  names.emplace_back(builtin_network);
  throw InputError(fmt::format("{} (give {} or a model file)", unknown_name("operator", name.string(), names),
                               fmt::join(names, ", ")));
}

}  // namespace

std::vector<std::string> builtin_operator_names() {
  std::vector<std::string> names;
  for (const BuiltinModel& model : builtin_models()) {
    if (model.name != builtin_network) names.emplace_back(model.name);
  }
  for (const Classical& classical : classical_operators) names.emplace_back(classical.name);
  return names;
}

Operator load_operator(const std::string& name, const std::filesystem::path& folder) {
  if (const Classical* classical = find_named(classical_operators, name)) {
    const Stencils stencils = classical->family(classical->order);
    return {{name, identity_of(name, stencils), stencils, certify(stencils)}};
  }
  if (const BuiltinModel* builtin = find_named(builtin_models(), name)) {
    // The test suite proves these certificates, so that start-up need not.
    ModelFile model = read_model_image(builtin->bytes, name);
    if (is_deep(model)) return deep_operator(name, std::move(model), {});
    const Stencils stencils = stencils_of(model, name);
    return {{name, identity_of(name, stencils), stencils, stored_certificate(model, name)}, model.training};
  }
  const std::filesystem::path path = folder / name;
  refuse_misspelt_builtin(name, path);
  ModelFile model = read_model_file(path);
  if (is_deep(model)) return deep_operator(name, std::move(model), path);
  const Stencils stencils = stencils_of(model, path);
  const Certificate certificate = verified_certificate(stencils, stored_certificate(model, path), path);
  return {{name, identity_of(name, stencils), stencils, certificate}, model.training, path};
}

std::optional<StencilOperator> monotone_substitute(const StencilOperator& wide) {
  if (is_monotone(wide.stencils.lap)) return std::nullopt;
  const Classical* classical = find_named(classical_operators, wide.name);
  return load_operator(std::string(classical != nullptr ? classical->smallest_of_family : "learned-3x3"));
}

}  // namespace equipde
