// The `units` of a case's fields and axes. They are labels only: nothing is converted.
#pragma once

#include <map>
#include <string>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

/// Empty if the table has none. Throws InputError.
[[nodiscard]] std::string read_units(const Setting& table);

/// Those that are given, by the path of their dataset in a run file.
[[nodiscard]] std::map<std::string, std::string> units_by_dataset(const Case& problem);

}  // namespace equipde
