// Derivatives of scalars, written so that a derivative of a flux keeps its gradients in view: nested first
// derivatives become second ones, and an isotropic flux becomes div_grad.
#pragma once

#include "solver/expressions/tree.hpp"

namespace equipde {

/// Smooth formulas in x, y and t are differentiated exactly, here and below.
[[nodiscard]] Expr differentiated(Expr value, Axis axis);

/// For grad_dot and grad_cross, which keep the operator's stencil but for linear data, and for what is linear
/// in the fields' gradients.
[[nodiscard]] Expr differentiated_in_invariant(Expr value, Axis axis);

/// ∂x `along_x` + ∂y `along_y`.
[[nodiscard]] Expr divergence(Expr along_x, Expr along_y);

/// With dx(k*dx(u)) + dy(k*dy(u)) as div_grad(k, u).
[[nodiscard]] Expr with_isotropic_pairs_joined(Expr sum);

/// Whether it is dx or dy of something.
[[nodiscard]] inline bool is_gradient(Expr value) {
  return value.node().kind == Node::Kind::derivative && order_of(value.node().derivative()) == 1;
}

[[nodiscard]] inline Axis axis_of(Expr gradient) {
  return gradient.node().derivative() == Derivative::dx ? Axis::x : Axis::y;
}

}  // namespace equipde
