// How much a Laplacian's answer on one particular field depends on how the grid is turned.
#pragma once

#include <vector>

#include "data/base/field.hpp"
#include "kernels/grid.hpp"
#include "kernels/stencil.hpp"

namespace equipde {

/// The power of a field's waves. Waves that are mirror images of each other are added together.
class PowerSpectrum {
 public:
  /// Along an axis that is not periodic, the field less its mean is first tapered by sin⁴, so that the walls
  /// do not show up as waves along the axes.
  PowerSpectrum(const Field& field, const Grid& grid);

  /// |(L - L̄) u| / |L u| in the L2 norm, where L̄ is the stencil L averaged over all rotations. NaN for a
  /// uniform field, and for one with masked cells.
  [[nodiscard]] double direction_dependence(const Stencil& laplacian) const;

 private:
  struct Wave {
    double kx;
    double ky;
    double power;
  };

  std::vector<Wave> waves_;
};

}  // namespace equipde
