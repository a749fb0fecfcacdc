// Parses a case's formulas into first-order equations and their data.
#pragma once

#include "solver/cases/case.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// Fills `system`, with the rates and integrands as they are written. Throws InputError.
void read_system(const Case& problem, System& system);

}  // namespace equipde
