// Parses the conditions on a field's walls and edge. Everything here throws InputError.
#pragma once

#include "solver/equations/case_scope.hpp"

namespace equipde {

/// For the field in `slot`, which is this `component` of a vector or else has 0.
void read_conditions(const Unknown& unknown, int component, int slot, SystemField& field,
                     const System& system, CaseScope& scope);

/// What is imposed on an unknown also fixes its time derivative.
void differentiate_conditions(const System& system, const Equation& of, Equation& derivative);

/// Fills `System::boundary_sums`.
void find_boundary_sums(System& system);

}  // namespace equipde
