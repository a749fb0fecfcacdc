// The examples of vectors, definitions and tables, each against mathematics.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

TEST(MaxwellExample, FollowsItsModesAndKeepsItsEnergy) {
  const Solved run(example("maxwell-cavity"));
  for (int field = 0; field < 3; ++field) EXPECT_LT(run.error(field)->relative_l2, 0.01) << field;
  EXPECT_NEAR(run.integral(0), 1.0 / 4 + 1.0 / 8, 1e-5);
}

TEST(SchrodingerExample, SwingsLikeAClassicalParticle) {
  const Solved run(example("schrodinger"));
  for (int field = 0; field < 4; ++field) EXPECT_LT(run.error(field)->relative_l2, 2e-3) << field;
  EXPECT_NEAR(run.integral(0), 1, 1e-5);
  EXPECT_NEAR(run.integral(1), 2 * std::cos(4), 1e-3);
}

TEST(KellerSegelExample, ClumpsWithItsCellsKeptAndItsEnergyFalling) {
  const Case problem = example("keller-segel");
  Simulation run(problem);
  const double cells = run.integral(0);
  double energy = run.integral(1);
  for (const double frame : problem.time.frames) {
    run.advance_to(frame);
    ASSERT_LT(run.integral(1), energy) << "at t = " << frame;
    energy = run.integral(1);
  }
  EXPECT_NEAR(run.integral(0) / cells, 1, 1e-12);
  const Extent range = extent_of(run.field(0).values);
  EXPECT_TRUE(range.low > 0 && range.high < 1 && range.width() > 0.7) << range.low << " to " << range.high;
}

TEST(KellerSegelExample, ARippleGrowsAtTheRateOfLinearTheory) {
  const double k2 = std::pow(4 * M_PI / 24, 2);
  const double rate = -k2 - 0.5 + std::sqrt(0.25 + 8 * 0.3 * 0.7 * k2);
  const Solved run(
      example("keller-segel", {"parameters.ripple=1e-6*cos(4*pi*x/24)", "fields.n.initial=0.3 + ripple",
                               fmt::format("fields.c.initial=0.3 + ripple/{}", rate + k2 + 1), "time.end=10",
                               "integrals.cells=(n - 0.3)*ripple"}));
  EXPECT_NEAR(std::log(run.integral(0) / (1e-12 * 24 * 24 / 2)) / 10 / rate, 1, 2e-3);
}

TEST(WeatherExample, MatchesTheWallsSineSeries) {
  std::ifstream file(EQUIPDE_SOURCE_DIR "/examples/weather.csv");
  std::vector<double> outside;
  file.ignore(100, '\n');
  for (double celsius = 0; file.ignore(100, ',') >> celsius;) outside.push_back(celsius);
  ASSERT_EQ(outside.size(), 337);

  // Beside the straight line between the faces, each sine relaxes towards what the hour's warming asks for.
  double middle = (20 + outside.back()) / 2;
  double flux = -0.8 * (outside.back() - 20) / 0.24;
  for (int n = 1; n < 2000; ++n) {
    const double wavenumber = n * M_PI / 0.24;
    const double decay = 0.8 / 1.5e6 * wavenumber * wavenumber;
    double amplitude = 0;
    for (std::size_t hour = 1; hour < outside.size(); ++hour) {
      const double goal =
          2 * std::cos(n * M_PI) / (n * M_PI) * (outside[hour] - outside[hour - 1]) / 3600 / decay;
      amplitude = goal + (amplitude - goal) * std::exp(-3600 * decay);
    }
    middle += amplitude * std::sin(wavenumber * 0.12);
    flux -= 0.8 * amplitude * wavenumber;
  }
  const Solved run(example("weather-wall"));
  EXPECT_NEAR(run.probe(0, 1), middle, 2e-3);
  EXPECT_NEAR(run.probe(1, 0) / flux, 1, 1e-3);
}

TEST(DendriteExample, AFlatFrontMovesAtTheSpeedOfItsAngleToTheAxis) {
  for (const double axis : {0.0, 0.3, M_PI / 4}) {
    Simulation run(example("dendrite", {"grid.x=[0,1]", "grid.y=[0,0.02]", "grid.cells=[200,4]",
                                        "grid.periodic=['y']", "parameters.latent_heat=0",
                                        "time.tolerance=1e-5", fmt::format("parameters.axis={}", axis),
                                        "fields.p.initial=(1 - tanh((x - 0.2) / (sqrt(8)*width))) / 2"}));
    run.advance_to(0.005);
    const double start = run.integral(0);
    run.advance_to(0.015);
    const double speed =
        std::sqrt(2) * 0.9 / M_PI * std::atan(10) * 0.01 * (1 + 0.05 * std::cos(4 * axis)) / 3e-4;
    EXPECT_NEAR((run.integral(0) - start) / 0.02 / 0.01 / speed, 1, 2e-3) << axis;
  }
}

TEST(DendriteExample, TurningTheAxisTurnsTheCrystal) {
  const auto grown = [](double axis) {
    const Case problem = example(
        "dendrite", {"grid.x=[-0.64,0.64]", "grid.y=[-0.64,0.64]", "grid.cells=[128,128]", "time.end=0.02",
                     fmt::format("parameters.axis={}", axis), "integrals.along=p*cos(4*(atan2(y, x) - axis))",
                     "integrals.across=p*sin(4*(atan2(y, x) - axis))"});
    Simulation run(problem);
    const double enthalpy = run.integral(1);
    run.advance_to(0.02);
    EXPECT_NEAR(run.integral(1), enthalpy, 1e-12);
    EXPECT_LT(std::abs(std::atan2(run.integral(3), run.integral(2)) / 4), 0.01)
        << "radians off the axis " << axis;
    return std::pair{run.integral(0), run.integral(2)};
  };
  const auto [area, arms] = grown(0);
  const auto [turned_area, turned_arms] = grown(0.4);
  EXPECT_NEAR(turned_area / area, 1, 0.005);
  EXPECT_NEAR(turned_arms / arms, 1, 0.05);
}

}  // namespace
}  // namespace equipde::testing
