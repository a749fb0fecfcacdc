// The message with which a case is refused.
#pragma once

#include "tests/solver/solving.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {

inline std::string case_refusal(const Settings& settings) {
  return refusal_of([&] { const Simulation simulation(unit_square(settings)); });
}

}  // namespace equipde::testing
