#include "solver/operators/operator_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "data/error.hpp"
#include "solver/operators/certificate.hpp"

namespace equipde {
namespace {

constexpr const char* compact_kind = "compact";

InputError damaged(const std::string& where, std::string_view what) {
  return {where, fmt::format("damaged model: {}", what)};
}

/// The whole square of weights, indexed [y, x].
ModelFile::Array to_array(const Stencil& stencil) {
  const int radius = stencil.radius();
  const std::size_t width = 2 * radius + 1;
  ModelFile::Array array{.shape = {width, width}};
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) array.values.push_back(stencil.weight(dx, dy));
  }
  return array;
}

Stencil to_stencil(const ModelFile& model, const std::string& name, Parity parity_x, Parity parity_y,
                   const std::string& where) {
  const auto found = model.weights.find(name);
  if (found == model.weights.end()) throw damaged(where, fmt::format("/weights/{} is missing", name));
  const auto& [shape, values] = found->second;
  constexpr std::size_t widest = 2 * Stencil::max_radius + 1;
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] % 2 == 0 || shape[0] < 3 || shape[0] > widest) {
    throw damaged(where, fmt::format("/weights/{} is not a square of odd width from 3 to {}", name, widest));
  }
  const int radius = static_cast<int>(shape[0]) / 2;
  std::vector<double> quadrant;
  for (int dy = 0; dy <= radius; ++dy) {
    for (int dx = 0; dx <= radius; ++dx) quadrant.push_back(values[(radius + dy) * shape[0] + radius + dx]);
  }
  Stencil stencil(radius, parity_x, parity_y, std::move(quadrant));
  if (to_array(stencil).values != values) {
    throw damaged(where, fmt::format("stencil {} lacks its symmetry under mirrors", name));
  }
  return stencil;
}

}  // namespace

Certificate save_operator(const std::filesystem::path& path, const Stencils& stencils,
                          const Provenance& training) {
  const auto refuse_if = [](const std::optional<std::string>& flaw) {
    if (flaw) throw std::runtime_error("the trained model cannot be certified: " + *flaw);
  };
  refuse_if(broken_constraint(stencils));
  const Certificate certificate = certify(stencils);
  refuse_if(broken_limit(certificate, stencils.lap.radius()));

  ModelFile model{.kind = compact_kind, .training = training};
  model.weights = {{"dx", to_array(stencils.dx)},
                   {"lap", to_array(stencils.lap)},
                   {"p", to_array(stencils.p)},
                   {"q", to_array(stencils.q)}};
  for (const auto& [name, entry] : certificate_entries) model.certificate[name] = certificate.*entry;
  write_model_file(path, model);
  return certificate;
}

Stencils stencils_of(const ModelFile& model, const std::string& where) {
  if (model.kind != compact_kind) {
    throw InputError(where,
                     fmt::format(R"(the model is of kind "{:.40}", and this program runs only "{}" ones)",
                                 model.kind, compact_kind));
  }
  Stencils stencils{.dx = to_stencil(model, "dx", Parity::odd, Parity::even, where),
                    .lap = to_stencil(model, "lap", Parity::even, Parity::even, where),
                    .p = to_stencil(model, "p", Parity::even, Parity::even, where),
                    .q = to_stencil(model, "q", Parity::odd, Parity::odd, where)};
  if (const auto flaw = broken_constraint(stencils)) throw damaged(where, *flaw);
  return stencils;
}

Certificate stored_certificate(const ModelFile& model, const std::string& where) {
  Certificate certificate;
  for (const auto& [name, entry] : certificate_entries) {
    const auto found = model.certificate.find(name);
    if (found == model.certificate.end() || !std::isfinite(found->second)) {
      throw damaged(where, fmt::format("its certificate has no finite {}", name));
    }
    certificate.*entry = found->second;
  }
  return certificate;
}

Certificate verified_certificate(const Stencils& stencils, const Certificate& stored,
                                 const std::string& where) {
  constexpr double slack_between_proofs = 1e-8;
  const Certificate proved = certify(stencils);
  for (const auto& [name, entry] : certificate_entries) {
    const double excess =
        entry == &Certificate::lap_damping ? stored.*entry - proved.*entry : proved.*entry - stored.*entry;
    if (!(excess <= slack_between_proofs)) {
      throw damaged(where, fmt::format("its weights give {} = {:.9g}, but its certificate says {:.9g}", name,
                                       proved.*entry, stored.*entry));
    }
  }
  if (const auto flaw = broken_limit(proved, stencils.lap.radius())) throw damaged(where, *flaw);
  return proved;
}

}  // namespace equipde
