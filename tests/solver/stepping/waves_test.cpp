// Equations whose solutions oscillate or travel, against their exact solutions and conservation laws.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <complex>

#include "solver/stepping/wave_stages.hpp"
#include "tests/solver/solving.hpp"
#include "tests/support/refusal.hpp"

namespace equipde::testing {
namespace {

using Complex = std::complex<double>;

/// A periodic square of side 2π.
Case torus(const Settings& settings) {
  return unit_square(Settings{"grid.x=[0,6.283185307179586]", "grid.y=[0,6.283185307179586]",
                              R"(grid.periodic=["x","y"])", "solver.operator=fd8"} +
                     settings);
}

template <class T, class Rate>
T after_one_step(T y, double time, double dt, Rate rate) {
  T q = 0;
  for (const WaveStage& stage : wave_stages) {
    q = stage.carry * q + rate(time + stage.time * dt, y);
    y += dt * stage.advance * q;
  }
  return y;
}

Complex amplification(Complex z) {
  return after_one_step(Complex(1), 0, 1, [&](double /*time*/, Complex y) { return z * y; });
}

TEST(WaveStages, AreFourthOrderOnANonlinearForcedEquation) {
  const auto error = [](int steps) {
    double y = 0.5;
    for (int k = 0; k < steps; ++k)
      y = after_one_step(y, 1.0 * k / steps, 1.0 / steps,
                         [](double t, double u) { return u * u * std::cos(t); });
    return y - 1 / (2 - std::sin(1.0));
  };
  EXPECT_NEAR(std::log2(error(32) / error(64)), 4, 0.2);
}

TEST(WaveStages, DampOscillationsAtTenthOrderAndAreStableOnTheirHalfDisc) {
  for (const double y : {0.1, 0.5, 1.0, 2.0, 3.4})
    EXPECT_NEAR(std::norm(amplification({0, y})), 1 - std::pow(y, 10) * (15 - y * y) / (1152 * 1152), 1e-13);
  for (int k = 0; k <= 200; ++k)
    EXPECT_LE(std::abs(amplification(std::polar(wave_limit, M_PI / 2 * (1 + k / 200.0)))), 1) << k;
}

TEST(Waves, StandingWaveKeepsItsEnergyForAThousandPeriods) {
  for (const std::string precision : {"f64", "f32"}) {
    const Case problem =
        unit_square({"grid.cells=[12,12]", "fields.u.equation=u_tt = lap(u)", "fields.u.boundary.all.value=0",
                     "fields.u.initial=sin(pi*x) * sin(pi*y)", "integrals.energy=u_t^2 - u*lap(u)",
                     "solver.precision=" + precision, fmt::format("time.end={}", 1000 * std::sqrt(2.0))});
    EXPECT_NEAR(Solved(problem).integral(0) / Simulation(problem).integral(0), 1, 1e-4) << precision;
  }
}

TEST(Waves, RoughAndNonlinearWavesKeepTheirEnergy) {
  for (const Settings& wave :
       {Settings{"fields.u.equation=u_tt = lap(u)", "fields.u.initial=(hypot(x - 3, y - 3) < 1)",
                 "integrals.energy=u_t^2 - u*lap(u)"},
        Settings{"fields.u.equation=u_tt = lap(u) - sin(u)", "fields.u.initial=3*sin(x)*cos(y)",
                 "integrals.energy=(u_t^2 - u*lap(u))/2 + 1 - cos(u)"},
        Settings{"fields.u.equation=u_t = -lap(v) - (u^2 + v^2)*v",
                 "fields.v.equation=v_t = lap(u) + (u^2 + v^2)*u", "fields.u.initial=sin(x)*cos(y)",
                 "fields.v.initial=0", "integrals.mass=u^2 + v^2"}}) {
    const Case problem = torus(wave + Settings{"grid.cells=[16,16]", "time.end=100"});
    EXPECT_NEAR(Solved(problem).integral(0) / Simulation(problem).integral(0), 1, 1e-4) << wave.front();
  }
}

TEST(Waves, ErrorFollowsTheTolerance) {
  double looser = 1;
  for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
    const Solved run(torus({"fields.u.equation=u_tt = lap(u) - 99*u", "fields.u.initial=sin(x)",
                            "fields.u.exact=sin(x) * cos(10*t)", "time.end=3", "time.frames=1",
                            fmt::format("time.tolerance={}", tolerance)}));
    EXPECT_LT(run.max_error(), tolerance * run.statistics().steps);
    EXPECT_LT(run.max_error(), looser / 30);
    looser = run.max_error();
  }
}

TEST(Waves, AutoSolvesEveryKindWithFewRejections) {
  const std::vector<Settings> kinds{
      {"fields.u.equation=u_tt + 1.2*u_t = lap(u)", "fields.u.initial_t=-0.6*sin(x)",
       "fields.u.exact=sin(x) * exp(-0.6*t) * cos(0.8*t)"},
      {"fields.u.equation=u_tt = lap(u) + 1.2*lap(u_t)", "fields.u.initial_t=-0.6*sin(x)",
       "fields.u.exact=sin(x) * exp(-0.6*t) * cos(0.8*t)"},
      {"fields.u.equation=u_tt = -lap(lap(u))", "fields.u.exact=sin(x) * cos(t)"},
      {"fields.u.equation=u_ttt + u_tt = lap(u_t) + lap(u)", "fields.u.initial_tt=-sin(x)",
       "fields.u.exact=sin(x) * cos(t)"},
      {"fields.u.equation=u_t = v", "fields.v.equation=v_t = lap(u)", "fields.v.initial=0",
       "fields.u.exact=sin(x) * cos(t)"},
      {"fields.u.equation=u_t = -lap(v)", "fields.v.equation=v_t = lap(u)", "fields.v.initial=cos(x)",
       "fields.u.exact=sin(x + t)"},
      {"fields.u.equation=u_tt = lap(u)", "fields.v.equation=v_t = lap(v) + u_t", "fields.v.initial=0",
       "fields.u.exact=sin(x) * cos(t)"}};
  for (const Settings& kind : kinds) {
    const Solved run(torus(Settings{"fields.u.initial=sin(x)", "time.end=5"} + kind));
    EXPECT_LT(run.max_error(), 3e-4) << kind.front();
    EXPECT_LT(run.statistics().rejected_steps, 5 + run.statistics().steps / 20) << kind.front();
  }
}

TEST(Waves, TransportIsStableWithAnyAmountOfDiffusion) {
  for (const double diffusivity : {0.0, 0.01, 0.3, 3.0}) {
    const Solved run(
        unit_square({"grid.x=[0,20]", "grid.y=[0,1]", "grid.cells=[160,8]", R"(grid.periodic=["x"])",
                     fmt::format("parameters.nu={}", diffusivity),
                     "fields.u.equation=u_t = nu*lap(u) - grad_cross(u, y)", "fields.u.initial=sin(pi*x/10)",
                     "time.end=20", "fields.u.exact=sin(pi*(x - t)/10) * exp(-nu*(pi/10)^2*t)"}));
    EXPECT_LT(run.max_error(), 1e-3) << diffusivity;
    EXPECT_LT(run.statistics().rejected_steps, 5) << diffusivity;
  }
}

TEST(Waves, StateAtRestDoesNotChaseItsRoundOff) {
  const Solved run(
      unit_square({"fields.u.equation=u_tt = lap(u)", "fields.u.initial=300 + x/3",
                   "fields.u.exact=300 + x/3", "fields.u.boundary.all.value=300 + x/3", "time.end=1"}));
  EXPECT_LT(run.max_error(), 1e-10);
  EXPECT_LT(run.statistics().steps, 100);
}

TEST(Waves, EulerIsLeapfrogOnASecondOrderEquation) {
  const Settings wave{"fields.u.equation=u_tt = lap(u)",
                      "fields.u.initial=sin(x)",
                      "time.scheme=euler",
                      "solver.operator=fd2",
                      "time.end=1000",
                      "time.frames=1"};
  // From rest, the update is a cosine that peaks half a step before t = 0.
  const double h = 2 * M_PI / 32;
  const double turn = 2 * std::asin(0.1 * std::sin(h / 2) / h);
  EXPECT_NEAR(Solved(torus(wave + Settings{"time.dt=0.1"})).field(0).at(3, 0),
              std::sin(3.5 * h) * std::cos(10000.5 * turn) / std::cos(turn / 2), 1e-10);
  EXPECT_THAT(refusal_of([&] { const Simulation run(torus(wave + Settings{"time.dt=0.14"})); }),
              ::testing::HasSubstr("use at most 0.138"));  // h / √2
}

TEST(Waves, EulerIsRefusedWhereItWouldAmplifyThem) {
  const Settings by_hand{"fields.u.equation=u_t = v", "fields.v.equation=v_t = lap(u)", "fields.v.initial=0",
                         "time.scheme=euler", "time.end=100"};
  EXPECT_THAT(refusal_of([&] { const Simulation run(torus(by_hand)); }), ::testing::HasSubstr("waves grow"));
  EXPECT_THAT(refusal_of([&] { const Simulation run(torus(by_hand + Settings{"time.dt=0.01"})); }),
              ::testing::HasSubstr("unstable"));
}

}  // namespace
}  // namespace equipde::testing
