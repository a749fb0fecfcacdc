// The work that a run has done.
#pragma once

#include <cstdint>

namespace equipde {

struct Statistics {
  std::int64_t steps = 0;
  std::int64_t rejected_steps = 0;
  std::int64_t monotone_steps = 0;  ///< Steps taken with the 3x3 operator to stay within the data's range.
  std::int64_t operator_applications = 0;  ///< Evaluations of the right-hand side on the whole grid.
  double stepping_seconds = 0;             ///< Without set-up and output.
};

}  // namespace equipde
