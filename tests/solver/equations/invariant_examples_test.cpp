// The examples of materials, sources and nonlinear invariants, each against mathematics.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

using std::numbers::pi;

TEST(Examples, CompositeWallIsResistancesInSeries) {
  const Solved run(example("composite-wall"));
  const double flux = 30 / (0.125 + 0.04 + 2 + 0.125 + 0.04);
  EXPECT_LT(run.max_error(), 1e-4);
  EXPECT_NEAR(run.probe(0, 0), 20 - flux * 0.125, 1e-4);
  EXPECT_NEAR(run.probe(0, 1), -10 + flux * (0.125 + 0.04), 1e-4);
}

TEST(Examples, MovingSourceIsATrailOfSpreadingGaussians) {
  const Solved run(example("moving-source"));
  const auto temperature = [](double y) {
    constexpr int pieces = 20000;
    double sum = 0;
    for (int piece = 0; piece < pieces; ++piece) {
      const double released = 2 * (piece + 0.5) / pieces;
      const double variance = 1e-6 + 2 * 45 / 3.6e6 * (2 - released);
      sum += std::exp(-(std::pow(0.015 - 0.01 * released, 2) + y * y) / (2 * variance)) / (2 * pi * variance);
    }
    return 20 + 100 / 3.6e3 * sum * 2 / pieces;
  };
  EXPECT_NEAR(run.probe(0, 0) / temperature(0), 1, 1e-3);
  EXPECT_NEAR(run.probe(0, 1) / temperature(0.003), 1, 1e-3);
  EXPECT_NEAR(run.integral(0), 200, 1e-6);
}

TEST(Examples, PlateWithHoleHasItsShapeFactor) {
  const Solved run(example("plate-with-hole"));
  const double conformal_radius = 4 * std::sqrt(pi) / std::pow(std::tgamma(0.25), 2);  // of the unit square
  const double logarithm = std::log(conformal_radius / 0.125);
  EXPECT_TRUE(run.is_steady());
  // The probe lies at 22.5°, where the square's leading correction cos 4θ vanishes. The hole's
  // value is reached along a straight line, which errs by up to h² u_rr / 8.
  const double edge_error = 100 / (logarithm * 0.125 * 0.125) / (8 * 64 * 64);
  EXPECT_NEAR(run.probe(0, 0), 100 * std::log(conformal_radius / 0.18) / logarithm, edge_error);
  EXPECT_NEAR(run.integral(0) * logarithm / (2 * pi), 1, 0.02);
}

TEST(Examples, ThinFilmMakesItsThirdRippleAndKeepsItsVolume) {
  EXPECT_NEAR(Solved(example("thin-film", {"parameters.a=0.01", "time.tolerance=1e-8"})).integral(1) / 1e-4,
              (std::exp(-1) - std::exp(-2)) / 2, 1e-4);
  EXPECT_NEAR(Solved(example("thin-film")).integral(0), 0, 1e-4);
}

TEST(Examples, PeronaMalikRemovesNoiseWhereHeatBlursEdges) {
  const Simulation start(example("perona-malik"), Device::cpu);
  const Solved run(example("perona-malik"));
  EXPECT_NEAR(start.error(0)->rms, 10, 0.3);
  EXPECT_LT(run.error(0)->rms, 4);
  EXPECT_GT(Solved(example("perona-malik", {"parameters.contrast=1e6"})).error(0)->rms, 10);
  EXPECT_NEAR(mean_of(run.field(0)), mean_of(start.field(0)), 1e-11);
  EXPECT_GE(extent_of(run.field(0).values).low, extent_of(start.field(0).values).low);
  EXPECT_LE(extent_of(run.field(0).values).high, extent_of(start.field(0).values).high);
}

TEST(Examples, PeronaMalikTakesItsClassicalStep) {
  const Solved run(example("perona-malik", {"time.scheme=euler", "time.dt=0.2", "solver.operator=learned"}));
  const Solved controlled(example("perona-malik", {"solver.operator=learned"}));
  EXPECT_NEAR(run.error(0)->rms / controlled.error(0)->rms, 1, 0.02);
}

TEST(Examples, CurvatureFlowLosesAreaAtTwoPi) {
  const double before = Simulation(example("curvature-flow"), Device::cpu).integral(0);
  EXPECT_NEAR((before - Solved(example("curvature-flow")).integral(0)) / 0.1, 2 * pi, 0.02);
}

const Settings curvature_flow{"fields.u.equation=u_t = lap(u) - grad_hess_grad(u)/(grad_sq(u) + 1e-12)"};

TEST(CurvatureFlow, LeavesAConstantAlone) {
  EXPECT_EQ(
      Solved(unit_square(curvature_flow + Settings{"fields.u.initial=3", "fields.u.exact=3", "time.end=1"}))
          .max_error(),
      0);
}

TEST(CurvatureFlow, ShrinksACircleWithStepsSetByDiffusion) {
  // With 33 cells the gradient vanishes at a centre.
  for (const std::string scheme : {"auto", "euler"}) {
    for (const std::string initial :
         {"hypot(x - 0.5, y - 0.5) - 0.35", "(x - 0.5)^2 + (y - 0.5)^2 - 0.35^2"}) {
      const Solved run(
          unit_square(curvature_flow + Settings{"grid.cells=[33,33]", "fields.u.initial=" + initial,
                                                "time.end=0.03", "time.scheme=" + scheme,
                                                "probes.on_circle=[0.75,0.5]", "probes.oblique=[0.7,0.65]"}));
      EXPECT_NEAR(run.probe(0, 0), 0, 2e-4) << initial;
      EXPECT_NEAR(run.probe(0, 1), 0, 2e-4) << initial;
      EXPECT_LT(run.statistics().operator_applications, 1500) << scheme;
    }
  }
}

TEST(CurvatureFlow, FaintNoiseOnAPlaneDoesNotGrow) {
  for (const std::string plane : {"0", "x", "0.8*x + 0.6*y"}) {
    Simulation run(unit_square(curvature_flow +
                               Settings{"grid.cells=[24,24]", "fields.u.initial=1e-6*noise() + " + plane,
                                        "fields.u.exact=" + plane, "fields.u.boundary.all.value=" + plane,
                                        "time.end=34.8"}),
                   Device::cpu);
    const double noise = run.error(0)->max;
    for (const double time : {0.1, 3.0, 34.8}) {  // 20000 h²
      run.advance_to(time);
      EXPECT_LT(run.error(0)->max, noise) << plane << " at " << time;
    }
    EXPECT_LT(run.statistics().operator_applications, 30000) << plane;
  }
}

}  // namespace
}  // namespace equipde::testing
