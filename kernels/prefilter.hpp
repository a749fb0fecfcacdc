// A 9x9 Laplacian as a 7x7 filter followed by the isotropic 3x3 Laplacian, which takes a third fewer
// operations.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/stencil.hpp"

namespace equipde {

/// Unchanged by mirrors and quarter turns, and zero where |dx| + |dy| > diagonal.
class Prefilter {
 public:
  static constexpr int radius = 3;
  static constexpr int diagonal = 4;

  /// δx² + δy² + δx² δy² / 6
  [[nodiscard]] static const Stencil& laplacian();

  /// The 9x9 stencils of which every such product is a linear combination.
  [[nodiscard]] static std::vector<Stencil> products();

  /// The filter whose product is `stencil` to round-off, if there is one.
  [[nodiscard]] static std::optional<Prefilter> of(const Stencil& stencil);

  [[nodiscard]] double weight(int dx, int dy) const;

 private:
  [[nodiscard]] static std::vector<Prefilter> units();
  [[nodiscard]] Stencil product() const;

  std::array<std::array<double, radius + 1>, radius + 1>
      octant_{};  ///< By the larger offset, then the smaller.
};

}  // namespace equipde
