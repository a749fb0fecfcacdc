// The fields of a case file, and the flows through their boundaries.
#pragma once

#include <vector>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

/// A scalar, or a vector's two components. `problem` has its grid and domain. Throws InputError.
[[nodiscard]] std::vector<Unknown> read_unknowns(Setting& table, const Case& problem);

/// An entry of [flows], for a `problem` that has its fields. Throws InputError.
[[nodiscard]] Integral read_flow(const Setting& entry, const Case& problem);

}  // namespace equipde
