// The distance of a field from an exact solution.
#pragma once

namespace equipde {

struct ErrorNorms {
  double max = 0;
  double rms = 0;
  double relative_l2 = 0;
};

}  // namespace equipde
