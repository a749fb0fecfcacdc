// The [pinn] table of a case file.
#pragma once

#include <span>
#include <string_view>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

inline constexpr int most_pinn_channels = 128;
inline constexpr int most_pinn_layers = 16;
inline constexpr double default_pinn_tolerance = 0.05;

/// Throws InputError.
[[nodiscard]] PinnOptions read_pinn_options(const Setting& table, std::span<const Unknown> unknowns);

/// As a case file has them.
[[nodiscard]] std::string_view name_of(PinnOptions::Network network);
[[nodiscard]] std::string_view name_of(PinnOptions::Constraint constraint);

/// `input_files` without a PINN that the case names as its operator, which may be trained anew.
[[nodiscard]] std::vector<std::filesystem::path> pinn_input_files(const Case& problem,
                                                                  const std::filesystem::path& case_file);

}  // namespace equipde
