#include "solver/analysis/direction_dependence.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "solver/operator.hpp"

namespace equipde {
namespace {

using std::numbers::pi;

template <class Function>
double dependence(const std::string& operator_name, const Grid& grid, Function u) {
  Field field(grid.x.cells, grid.y.cells);
  for (int y = 0; y < field.ny; ++y) {
    for (int x = 0; x < field.nx; ++x) field.at(x, y) = u(x, y);
  }
  return PowerSpectrum(field, grid).direction_dependence(load_operator(operator_name).stencils.lap);
}

double five_point_symbol(double k, double angle) {
  return 2 * std::cos(k * std::cos(angle)) + 2 * std::cos(k * std::sin(angle)) - 4;
}

/// From the definition, by quadrature over the directions.
double five_point_dependence(double kx, double ky) {
  constexpr int directions = 64;
  const double k = std::hypot(kx, ky);
  double mean = 0;
  for (int i = 0; i < directions; ++i) mean += five_point_symbol(k, 2 * pi * i / directions) / directions;
  return std::abs(1 - mean / five_point_symbol(k, std::atan2(ky, kx)));
}

TEST(DirectionDependence, OfOneWaveIsItsSymbolsDepartureFromTheMeanOverDirections) {
  const Grid grid{.x = {0, 30, true}, .y = {0, 17, true}};
  for (const auto& [i, j] : {std::pair{5, 0}, {0, 3}, {-7, 2}}) {
    const double kx = 2 * pi * i / 30;
    const double ky = 2 * pi * j / 17;
    const auto wave = [&](int x, int y) { return 300 + 1e3 * std::sin(kx * x + ky * y + 0.4); };
    EXPECT_NEAR(dependence("fd2", grid, wave), five_point_dependence(kx, ky), 1e-12);
  }
}

TEST(DirectionDependence, WallsDoNotShowUpAsWaves) {
  const Grid walled{.x = {0, 200}, .y = {0, 200}};
  const double k = 0.5;  // Not a whole number of waves, so the field jumps across the box.
  const double expected = five_point_dependence(k, 0);
  EXPECT_NEAR(dependence("fd2", walled, [&](int x, int) { return 5 + std::cos(k * x); }), expected,
              0.05 * expected);
}

TEST(DirectionDependence, IsUndefinedForAUniformField) {
  EXPECT_TRUE(std::isnan(dependence("fd2", {.x = {0, 8}, .y = {0, 1}}, [](int, int) { return 3.0; })));
}

}  // namespace
}  // namespace equipde
