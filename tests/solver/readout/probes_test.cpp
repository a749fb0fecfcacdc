#include "solver/readout/probes.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "kernels/sweeper.hpp"
#include "tests/support/refusal.hpp"

namespace equipde {
namespace {

using Kind = Wall::Kind;
using Function = std::function<double(double, double)>;
using std::numbers::pi;

/// `u` at the centres of the insulated unit square's cells.
ProbedField sampled(int cells, const Function& u) {
  ProbedField field{.grid = {.x = {0, cells}, .y = {0, cells}, .spacing = 1.0 / cells}};
  field.read_rows = [u, cells](int row, std::span<double> values) {
    for (int i = 0; i < cells; ++i) values[i] = u((i + 0.5) / cells, (row + 0.5) / cells);
  };
  return field;
}

ProbedBoundary fixed(const Function& u) {
  return {Kind::value, [u](double x, double y, double) { return u(x, y); }};
}
ProbedBoundary fixed(double value) {
  return fixed([value](double, double) { return value; });
}

double at(const ProbedField& field, double x, double y) {
  return interpolate(field, {"p", x, y, "a.toml:3"});
}

/// Over points that include walls and corners, and the first cells beside them.
double largest_error(const ProbedField& field, const Function& u) {
  std::vector<double> places;
  for (int i = 0; i <= 23; ++i) places.push_back(i / 23.0);
  for (const double cells : {0.2, 0.9}) {
    places.insert(places.end(), {cells * field.grid.spacing, 1 - cells * field.grid.spacing});
  }
  double largest = 0;
  for (const double x : places) {
    for (const double y : places) largest = std::max(largest, std::abs(at(field, x, y) - u(x, y)));
  }
  return largest;
}

void expect_fourth_order(const Function& u, const std::function<void(ProbedField&)>& set_walls) {
  const auto error = [&](int cells) {
    ProbedField field = sampled(cells, u);
    set_walls(field);
    return largest_error(field, u);
  };
  EXPECT_GT(std::log2(error(32) / error(128)) / 2, 3.7);
  EXPECT_LT(error(32), 1e-4);
}

TEST(Probes, FourthOrderAcrossPeriodicEnds) {
  expect_fourth_order([](double x, double y) { return std::sin(2 * pi * x + 1) * std::cos(2 * pi * y + 2); },
                      [](ProbedField& field) { field.grid.x.periodic = field.grid.y.periodic = true; });
}

TEST(Probes, FourthOrderOnInsulatedWalls) {
  expect_fourth_order([](double x, double y) { return std::cos(pi * x) * std::cos(2 * pi * y); },
                      [](ProbedField&) {});
}

TEST(Probes, FourthOrderOnEveryKindOfWallAndCorner) {
  const Function u = [](double x, double y) { return std::exp(x) * std::sin(3 * y + 0.5); };
  expect_fourth_order(u, [&](ProbedField& field) { field.walls.fill(fixed(u)); });
  expect_fourth_order(u, [&](ProbedField& field) {
    const auto u_y = [](double x, double y) { return 3 * std::exp(x) * std::cos(3 * y + 0.5); };
    field.walls = {
        fixed(u),
        {Kind::gradient, [&](double x, double y, double) { return u(x, y); }},
        {Kind::gradient, [=](double x, double y, double) { return -u_y(x, y); }},
        {Kind::gradient, [=](double x, double y, double own) { return u_y(x, y) - 20 * (own - u(x, y)); }}};
  });
}

TEST(Probes, StrongRadiationFindsTheWallsOwnValue) {
  // u = 900 - 600 x loses 600 per unit length through a wall at 300 that radiates to 299.
  ProbedField field = sampled(4, [](double x, double) { return 900 - 600 * x; });
  field.walls[0] = fixed(900);
  field.walls[1].data = [](double, double, double u) {
    return -600 * (std::pow(u, 4) - std::pow(299, 4)) / (std::pow(300, 4) - std::pow(299, 4));
  };
  EXPECT_NEAR(at(field, 1, 0.3), 300, 1e-9);
}

TEST(Probes, AFixedWallReadsItsValueRightUpToTheCorner) {
  ProbedField field = sampled(8, [](double, double y) { return 100 * y * y; });
  field.walls = {fixed(0), fixed(0), fixed(0), fixed(100)};
  EXPECT_EQ(at(field, 0.01, 1), 100);
  EXPECT_EQ(at(field, 0, 0.99), 0);
  EXPECT_EQ(at(field, 0, 1), 50);
}

TEST(Probes, RoughDataStayWithinTheirRange) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const int cells : {1, 2, 3, 5, 12}) {
    std::vector<double> bits(cells * cells);
    for (double& bit : bits) bit = static_cast<double>(random() % 2);
    const Function speckle = [&](double x, double y) {
      return bits[static_cast<int>(y * cells) * cells + static_cast<int>(x * cells)];
    };
    const Function disc = [](double x, double y) { return std::hypot(x - 0.3, y - 0.2) < 0.35 ? 1 : 0; };
    for (const Function& u : {speckle, disc}) {
      ProbedField field = sampled(cells, u);
      field.walls[0] = fixed(1);
      field.walls[3].data = [](double, double, double own) { return -1e4 * own; };
      EXPECT_LE(largest_error(field, [](double, double) { return 0.5; }), 0.5 + 1e-12) << cells;
    }
  }
}

TEST(Probes, LayersAreExactOnBothSidesOfTheirInterface) {
  for (const double k : {10.0, 1.1}) {
    const Function u = [k](double x, double) { return (x < 0.5 ? 2 * k * x : k - 1 + 2 * x) / (k + 1); };
    ProbedField field = sampled(10, u);
    field.walls[0] = fixed(0);
    field.walls[1] = fixed(1);
    field.conductivity = [k](double x, double) { return x < 0.5 ? 1 : k; };
    EXPECT_NEAR(at(field, 0.5, 0.5), k / (k + 1), 1e-14);
    EXPECT_LT(largest_error(field, u), 1e-14);
  }
}

TEST(Probes, ASmoothMaterialCostsNoAccuracy) {
  expect_fourth_order([](double x, double y) { return std::cos(pi * x) + std::cos(pi * y); },
                      [](ProbedField& field) {
                        field.conductivity = [](double x, double) { return 2 + std::cos(2 * pi * x); };
                      });
}

constexpr double disc_radius = 0.37;

double from_middle(double x, double y) { return std::hypot(x - 0.5, y - 0.5); }

/// `u` within a disc, and NaN outside.
ProbedField on_disc(int cells, const Function& u, const ProbedBoundary& edge) {
  ProbedField field =
      sampled(cells, [u](double x, double y) { return from_middle(x, y) < disc_radius ? u(x, y) : NAN; });
  field.is_in_domain = [](double x, double y) { return from_middle(x, y) < disc_radius; };
  field.edge = edge;
  return field;
}

/// On the disc's outline and within three cells of it, inward for a `side` of -1.
double largest_error_near_outline(const ProbedField& field, const Function& u, int side) {
  Extent errors;
  for (int ray = 0; ray < 40; ++ray) {
    for (const double cells : {0.0, 0.2, 0.8, 3.0}) {
      const double radius = disc_radius + side * cells * field.grid.spacing;
      const double x = 0.5 + radius * std::cos(ray);
      const double y = 0.5 + radius * std::sin(ray);
      errors.include({0, std::abs(at(field, x, y) - u(x, y))});
    }
  }
  return errors.high;
}

TEST(Probes, SecondOrderOnACurvedEdgeOfEveryKind) {
  const Function u = [](double x, double y) { return std::exp(x) * std::sin(3 * y); };
  const auto convective = [&](double x, double y, double own) {
    const double slope = (u(x, y) * (x - 0.5) + 3 * std::exp(x) * std::cos(3 * y) * (y - 0.5)) / disc_radius;
    return slope - 5 * (own - u(x, y));
  };
  for (const ProbedBoundary& edge : {fixed(u), {Kind::gradient, convective}}) {
    const double coarse = largest_error_near_outline(on_disc(32, u, edge), u, -1);
    EXPECT_LT(coarse, 2e-3);
    EXPECT_GT(coarse / largest_error_near_outline(on_disc(128, u, edge), u, -1), 16);
  }
}

TEST(Probes, RoughDataStayWithinTheirRangeOnAnEdge) {
  const Function stripes = [](double x, double y) { return std::sin(40 * x + 17 * y) > 0 ? 1 : 0; };
  for (const ProbedBoundary& edge : {fixed(1), ProbedBoundary{}}) {
    EXPECT_LE(
        largest_error_near_outline(on_disc(16, stripes, edge), [](double, double) { return 0.5; }, -1), 0.5);
  }
}

TEST(Probes, APointOutsideTheMaskIsRefusedEvenInACellThatIsKept) {
  const ProbedField field = on_disc(10, [](double, double) { return 1; }, {});
  EXPECT_THAT(testing::refusal_of([&] { (void)at(field, 0.88, 0.52); }),
              ::testing::StartsWith(R"(a.toml:3: probe "p" at (0.88, 0.52) is outside the domain)"));
}

TEST(Probes, NothingIsReadAcrossASlot) {
  ProbedField field = sampled(10, [](double x, double y) { return x < 0.5 ? y : 1e6; });
  field.is_in_domain = [](double x, double) { return x < 0.5 || x > 0.6; };
  EXPECT_NEAR(at(field, 0.5, 0.43), 0.43, 1e-9);
}

TEST(Probes, AHeldRegionReadsItsValueUpToItsOutline) {
  const Function u = [](double x, double y) {
    return 50 - std::log(std::max(from_middle(x, y) / disc_radius, 1.0));
  };
  ProbedField field = sampled(64, u);
  field.held_value = [](double x, double y) {
    return from_middle(x, y) < disc_radius ? std::optional(50.0) : std::nullopt;
  };
  EXPECT_EQ(at(field, 0.5, 0.869), 50);
  EXPECT_LT(largest_error_near_outline(field, u, 1), 2e-5);
}

TEST(Probes, TurningTheCaseTurnsTheReading) {
  const Function u = [](double x, double y) { return std::sin(40 * x * x + 17 * y); };
  ProbedField field = sampled(8, u);
  field.walls[0] = fixed(2);
  ProbedField turned = sampled(8, [&](double x, double y) { return u(y, 1 - x); });
  turned.walls[2] = fixed(2);
  for (const auto& [x, y] : {std::pair{0.03, 0.98}, {0.5, 0.25}, {0.41, 0.0}, {0.77, 0.31}}) {
    EXPECT_NEAR(at(field, x, y), at(turned, 1 - y, x), 1e-13);
  }
}

}  // namespace
}  // namespace equipde
