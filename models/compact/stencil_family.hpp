// The hard constraints: all stencils with a derivative's symmetries and order of accuracy.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "kernels/stencil.hpp"

namespace equipde {

/// As in `Stencils`.
enum class StencilKind : std::uint8_t { dx, lap, p, q };

/// The affine space origin + Σ weights[i] · directions[i]. Every member has the derivative's symmetries under
/// mirrors and quarter turns, and is accurate to fourth order (second at radius 1).
class StencilFamily {
 public:
  StencilFamily(StencilKind derivative, int radius);

  /// [side, side], indexed [y, x]: the member of least norm.
  [[nodiscard]] const at::Tensor& origin() const { return origin_; }

  /// [dimension, side, side], orthonormal.
  [[nodiscard]] const at::Tensor& directions() const { return directions_; }

  [[nodiscard]] std::int64_t dimension() const { return directions_.size(0); }

  /// The member with these weights; its symmetries hold to the bit.
  [[nodiscard]] Stencil stencil(const at::Tensor& weights) const;

 private:
  StencilKind derivative_;
  int radius_;
  at::Tensor origin_;
  at::Tensor directions_;
};

}  // namespace equipde
