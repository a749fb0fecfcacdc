// Events in time, which no step may pass over.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tests/solver/solving.hpp"

namespace equipde::testing {
namespace {

TEST(Forcing, RandomPulsesDeliverTheirTotal) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const std::vector<std::pair<std::string, double>> shapes{{"(abs(s) < 1)", 2},
                                                           {"max(0, 1 - abs(s))", 1},
                                                           {"exp(-s^2)", std::sqrt(std::numbers::pi)},
                                                           {"1/cosh(min(abs(s), 99))^2", 2},
                                                           {"where(s > 0, exp(-s), 0)", 1},
                                                           {"(tanh(s + 3) - tanh(s - 3))", 12}};
  for (int trial = 0; trial < 36; ++trial) {
    const auto& [shape, total] = shapes[trial % shapes.size()];
    const double end = std::pow(10, between(-6, 6));
    const Settings pulsed{fmt::format("parameters={{end={}, w={}, s='(t - {})/w', q='{}/w'}}", end,
                                      end * std::pow(10, between(-7, -3)), end * between(0.1, 0.9), shape),
                          "fields.u.equation=u_t = lap(u)/end" + std::string(trial < 18 ? " + q" : ""),
                          trial < 18 ? "fields.u.boundary.left.flux=0" : "fields.u.boundary.left.flux=q",
                          "grid.cells=[4,4]",
                          fmt::format("time.end={}", end),
                          "integrals.heat=u"};
    EXPECT_NEAR(Solved(unit_square(pulsed)).integral(0) / total, 1, 1e-3) << pulsed[0];
  }
}

TEST(Forcing, AJumpCostsAboutOneStep) {
  const Solved run(unit_square(
      {"fields.u.equation=u_t = (sin(t) > 0)", "grid.cells=[2,2]", "time.end=6283.1853", "integrals.on=u"}));
  EXPECT_NEAR(run.integral(0), 1000 * std::numbers::pi, 1e-5);
  EXPECT_LT(run.statistics().steps, 2500);
  EXPECT_LT(run.statistics().rejected_steps, 10);
}

}  // namespace
}  // namespace equipde::testing
