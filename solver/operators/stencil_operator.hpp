// The stencils from which every derivative is formed, learned or classical, with their certificate.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "kernels/stencil.hpp"

namespace equipde {

struct Stencils {
  Stencil dx;   ///< ∂x; its transpose is ∂y.
  Stencil lap;  ///< ∂xx + ∂yy
  Stencil p;    ///< ∂xx - ∂yy
  Stencil q;    ///< 2 ∂xy

  [[nodiscard]] int radius() const { return std::max({dx.radius(), lap.radius(), p.radius(), q.radius()}); }
};

/// Bounds on the stencils' symbols that hold at every wavenumber, for unit spacing.
struct Certificate {
  double dx_radius = 0;    ///< |dx| is at most this.
  double lap_radius = 0;   ///< -lap is at most this.
  double p_radius = 0;     ///< |p| is at most this.
  double q_radius = 0;     ///< |q| is at most this.
  double lap_damping = 0;  ///< -lap is at least this multiple of the five-point symbol's size.
  double directional_growth =
      0;  ///< No directional second derivative's symbol, (lap + hypot(p, q)) / 2, exceeds this.
};

struct StencilOperator {
  std::string name;      ///< As the user gave it.
  std::string identity;  ///< The name and a checksum of the weights.
  Stencils stencils;
  Certificate certificate;
};

/// The 3x3 operator of the same family, whose Laplacian makes no new extremes; none if this one makes none
/// itself.
[[nodiscard]] std::optional<StencilOperator> monotone_substitute(const StencilOperator& wide);

}  // namespace equipde
