// What every operator's invariants promise, whatever its weights.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "solver/invariants.hpp"
#include "tests/support/turned.hpp"

namespace equipde {
namespace {

using std::numbers::pi;
using testing::turned;
using Invariants = std::array<Field, 5>;

/// A function's value and derivatives at one point.
struct Jet {
  double u, x, y, xx, xy, yy;

  [[nodiscard]] std::array<double, 5> invariants() const {
    return {u, x * x + y * y, xx + yy, x * x * xx + 2 * x * y * xy + y * y * yy,
            xx * xx + 2 * xy * xy + yy * yy};
  }
};

template <class Function>
Invariants exact_invariants(int nx, int ny, double spacing, const Function& jet_at) {
  Invariants exact;
  exact.fill(Field(nx, ny));
  for (int y = 0; y < ny; ++y) {
    for (int x = 0; x < nx; ++x) {
      const auto values = jet_at((x + 0.5) * spacing, (y + 0.5) * spacing).invariants();
      for (std::size_t i = 0; i < exact.size(); ++i) exact[i].at(x, y) = values[i];
    }
  }
  return exact;
}

/// The largest difference, over the largest expected value.
double relative_error(const Field& computed, const Field& expected) {
  EXPECT_EQ(std::pair(computed.nx, computed.ny), std::pair(expected.nx, expected.ny));
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    error = apply(Op::max, error, std::abs(computed.values.at(i) - expected.values[i]));
    size = std::max(size, std::abs(expected.values[i]));
  }
  return error / size;
}

Field noise(int nx, int ny) {
  std::mt19937 engine(nx);
  Field field(nx, ny);
  std::ranges::generate(field.values, [&] { return std::uniform_real_distribution(-1.0, 1.0)(engine); });
  return field;
}

Field affine(Field field, double scale, double shift) {
  for (double& value : field.values) value = scale * value + shift;
  return field;
}

Field mirrored(const Field& field) {
  Field result = field;
  for (int y = 0; y < field.ny; ++y) std::reverse(&result.at(0, y), &result.at(0, y) + field.nx);
  return result;
}

struct Stated {
  const char* name;
  int order;
};

void PrintTo(const Stated& stated, std::ostream* out) { *out << stated.name; }

class InvariantsOf : public ::testing::TestWithParam<Stated> {
 protected:
  [[nodiscard]] Invariants evaluate(const Field& field, double spacing, bool periodic) const {
    return invariants(field, op_, {.spacing = spacing, .periodic = periodic, .device = Device::cpu});
  }

 private:
  Operator op_ = load_operator(GetParam().name);
};

TEST_P(InvariantsOf, QuadraticsAreExactUpToTheEdges) {
  const auto quadratic = [](double x, double y) {
    return Jet{
        1 + 2 * x - y + 1.5 * x * x + 2 * x * y - 0.5 * y * y, 2 + 3 * x + 2 * y, -1 + 2 * x - y, 3, 2, -1};
  };
  for (const auto& [nx, ny] : {std::pair{3, 3}, {7, 5}, {23, 30}}) {
    const Invariants exact = exact_invariants(nx, ny, 0.3, quadratic);
    const Invariants computed = evaluate(exact[0], 0.3, false);
    for (std::size_t i = 0; i < exact.size(); ++i) {
      EXPECT_LT(relative_error(computed[i], exact[i]), 1e-10)
          << invariant_names[i] << " on " << nx << "x" << ny;
    }
  }
}

TEST_P(InvariantsOf, ConvergeAtTheStatedOrder) {
  const auto wave = [](double x, double y) {
    const double u = std::sin(x) * std::cos(2 * y);
    return Jet{u,  std::cos(x) * std::cos(2 * y),      -2 * std::sin(x) * std::sin(2 * y),
               -u, -2 * std::cos(x) * std::sin(2 * y), -4 * u};
  };
  std::array<double, 5> previous{};
  for (const int cells : {32, 64, 128}) {
    const double spacing = 2 * pi / cells;
    const Invariants exact = exact_invariants(cells, cells, spacing, wave);
    const Invariants computed = evaluate(exact[0], spacing, true);
    for (std::size_t i = 1; i < exact.size(); ++i) {
      const double error = relative_error(computed[i], exact[i]);
      if (previous[i] > 0) {
        EXPECT_NEAR(std::log2(previous[i] / error), GetParam().order, 0.5)
            << invariant_names[i] << " at " << cells;
      }
      previous[i] = error;
    }
  }
}

TEST_P(InvariantsOf, ScaleWithAmplitudeAndSpacingAndIgnoreAnOffset) {
  constexpr std::array<int, 5> degree{1, 2, 1, 3, 2};
  constexpr std::array<int, 5> derivatives{0, 2, 2, 4, 4};
  const Field field = noise(19, 14);
  for (const bool periodic : {false, true}) {
    const Invariants plain = evaluate(field, 1, periodic);
    for (const double spacing : {1e-9, 0.37, 1e6}) {
      const Invariants scaled = evaluate(affine(field, 1000, 300), spacing, periodic);
      for (std::size_t i = 0; i < plain.size(); ++i) {
        const double factor = std::pow(1000, degree[i]) / std::pow(spacing, derivatives[i]);
        EXPECT_LT(relative_error(scaled[i], affine(plain[i], factor, i == 0 ? 300 : 0)), 1e-12)
            << invariant_names[i];
      }
    }
  }
}

TEST_P(InvariantsOf, CommuteWithQuarterTurnsAndMirrors) {
  const Field field = noise(19, 14);
  for (const bool periodic : {false, true}) {
    const Invariants plain = evaluate(field, 0.1, periodic);
    for (const auto move : {turned, mirrored}) {
      const Invariants moved = evaluate(move(field), 0.1, periodic);
      for (std::size_t i = 0; i < plain.size(); ++i) {
        EXPECT_LT(relative_error(moved[i], move(plain[i])), 1e-12) << invariant_names[i];
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, InvariantsOf,
                         ::testing::Values(Stated{"learned", 4}, Stated{"learned-3x3", 2}, Stated{"fd2", 2},
                                           Stated{"fd4", 4}, Stated{"fd6", 6}, Stated{"fd8", 8},
                                           Stated{"iso2", 2}, Stated{"iso4", 4}));

}  // namespace
}  // namespace equipde
