// Trained stencils as a model file of the kind "compact".
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <utility>

#include "data/formats/model_file.hpp"
#include "solver/operators/stencil_operator.hpp"

namespace equipde {

/// The certificate's entries, by their names in files and summaries.
inline constexpr std::array<std::pair<const char*, double Certificate::*>, 6> certificate_entries{{
    {"dx_radius", &Certificate::dx_radius},
    {"lap_radius", &Certificate::lap_radius},
    {"p_radius", &Certificate::p_radius},
    {"q_radius", &Certificate::q_radius},
    {"lap_damping", &Certificate::lap_damping},
    {"directional_growth", &Certificate::directional_growth},
}};

/// Certifies the stencils and writes them to `path`, normally an OutputFile's staging path. Throws
/// std::runtime_error, and writes nothing, if they break a constraint or a limit of
/// solver/operators/certificate.hpp.
Certificate save_operator(const std::filesystem::path& path, const Stencils& stencils,
                          const Provenance& training);

// These three throw InputError, with `where` as the place.

/// The model's stencils, checked against the constraints.
[[nodiscard]] Stencils stencils_of(const ModelFile& model, const std::string& where);

/// The certificate that the model claims.
[[nodiscard]] Certificate stored_certificate(const ModelFile& model, const std::string& where);

/// The stencils' certificate proved afresh, checked against the stored one and against the limits.
[[nodiscard]] Certificate verified_certificate(const Stencils& stencils, const Certificate& stored,
                                               const std::string& where);

}  // namespace equipde
