// One [fields.NAME] table of a case file.
#pragma once

#include <vector>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

/// A scalar, or a vector's two components. `problem` has its grid and domain. Throws InputError.
[[nodiscard]] std::vector<Unknown> read_unknowns(Setting& table, const Case& problem);

}  // namespace equipde
