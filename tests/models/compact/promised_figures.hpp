// The figures promised for any trained model, measured on waves that training does not see.
#pragma once

#include <gtest/gtest.h>

#include "solver/operators/accuracy.hpp"
#include "solver/operators/certificate.hpp"

namespace equipde::testing {

inline void expect_sound(const Stencils& stencils) {
  const Certificate certificate = certify(stencils);
  EXPECT_LE(certificate.lap_radius, 8);
  EXPECT_GE(certificate.lap_damping, 0.5);
  EXPECT_LE(certificate.directional_growth, 1e-7);
  EXPECT_GE(convergence_order(stencils), stencils.lap.radius() == 1 ? 2 : 4);
  EXPECT_EQ(stencils.lap, stencils.lap.transposed());
  EXPECT_EQ(stencils.q, stencils.q.transposed());
}

/// For radius 4 and above.
inline void expect_wide_figures(const Stencils& stencils) {
  expect_sound(stencils);
  EXPECT_LE(laplacian_accuracy(stencils.lap, 4).error, 6e-4);
  EXPECT_LE(laplacian_accuracy(stencils.lap, 8).error, 2e-4);
  EXPECT_LE(laplacian_accuracy(stencils.lap, 4).spread, 6e-5);
  const NonlinearAccuracy learned = nonlinear_accuracy(stencils);
  const NonlinearAccuracy fd8 = nonlinear_accuracy(load_operator("fd8").stencils);
  for (const auto invariant :
       {&NonlinearAccuracy::grad_sq, &NonlinearAccuracy::grad_hess_grad, &NonlinearAccuracy::hess_sq}) {
    EXPECT_GE((fd8.*invariant).error / (learned.*invariant).error, 2.5);
    EXPECT_GE((fd8.*invariant).spread / (learned.*invariant).spread, 15);
  }
}

inline void expect_3x3_figures(const Stencils& stencils) {
  expect_sound(stencils);
  EXPECT_EQ(stencils.lap.radius(), 1);
  EXPECT_GE(stencils.lap.weight(1, 0), 0);
  EXPECT_GE(stencils.lap.weight(1, 1), 0);
  EXPECT_LE(3 * laplacian_accuracy(stencils.lap, 4).spread,
            laplacian_accuracy(load_operator("iso2").stencils.lap, 4).spread);
}

}  // namespace equipde::testing
