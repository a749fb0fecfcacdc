// Work that needs whole planes at once, and so runs between levels: networks, transforms, solves.
#pragma once

#include "kernels/sweeper.hpp"

namespace equipde {

class PlaneOperation {
 public:
  virtual ~PlaneOperation() = default;

  /// Replaces `planes` by its results, and leaves the cells of those that it was given as they are.
  virtual void apply(Sweeper& sweeper, Slots& planes, double time) = 0;
};

}  // namespace equipde
