// The outlines of a case's domain and materials, as its formulas give them and not as its cells do.
#pragma once

#include "data/runs/run_notes.hpp"
#include "solver/equations/system.hpp"

namespace equipde {

/// Of the whole grid, whatever the number of processes. All of them call it.
[[nodiscard]] Outlines outlines_of(const System& system);

}  // namespace equipde
