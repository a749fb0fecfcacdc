// The parts of a JSON summary that `solve` and `compare` share.
#pragma once

#include <nlohmann/json.hpp>

#include "data/base/json.hpp"
#include "solver/simulation.hpp"

namespace equipde {

inline Json json_of(const Statistics& statistics) {
  return {{"steps", statistics.steps},
          {"rejected_steps", statistics.rejected_steps},
          {"monotone_steps", statistics.monotone_steps},
          {"operator_applications", statistics.operator_applications},
          {"stepping_seconds", statistics.stepping_seconds}};
}

inline Json json_of(const ErrorNorms& error) {
  return {{"max", error.max}, {"rms", error.rms}, {"relative_l2", error.relative_l2}};
}

}  // namespace equipde
