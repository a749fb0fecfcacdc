// Fields to try the deep networks on, and the figures that a trained one must reach.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "data/base/polynomial.hpp"
#include "models/networks/loader.hpp"
#include "models/training.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde::testing {

inline std::unique_ptr<InvariantNetwork> opened(const ModelFile& model, Device device = Device::cpu) {
  return open_invariant_network(model, "m.h5", device);
}

inline ModelFile trained(Training training) {
  const TemporaryFolder folder;
  training.output = folder / "m.h5";
  train(training);
  return read_model_file(training.output);
}

inline Field noise(int nx, int ny) {
  Random random(nx, ny);
  Field field(nx, ny);
  for (double& value : field.values) value = random.uniform(-1, 1);
  return field;
}

/// A relative L2 error, summed up point by point.
struct RelativeError {
  double errors = 0;
  double exact_values = 0;

  void add(double value, double exact) {
    errors += (value - exact) * (value - exact);
    exact_values += exact * exact;
  }

  [[nodiscard]] double value() const { return std::sqrt(errors / exact_values); }
};

inline double relative_error(const Field& field, const Field& exact) {
  RelativeError error;
  for (std::size_t n = 0; n < exact.values.size(); ++n) error.add(field.values.at(n), exact.values[n]);
  return error.value();
}

inline void expect_accurate_on_polynomials(InvariantNetwork& network) {
  std::array<RelativeError, 5> errors;
  Random random(12345, 0);
  const int half = paper_patch.size / 2 - network.reach();
  const double h = paper_patch.spacing;
  for (int sample = 0; sample < 30; ++sample) {
    const Polynomial polynomial = paper_polynomial(random);
    const auto fields = network.invariants(polynomial.sample(paper_patch), h);
    for (int y = -half; y <= half; ++y) {
      for (int x = -half; x <= half; ++x) {
        const auto exact = std::bit_cast<std::array<double, 5>>(polynomial.invariants(x * h, y * h));
        for (int n = 0; n < 5; ++n) errors[n].add(fields[n].at(x + half, y + half), exact[n]);
      }
    }
  }
  const std::array limits{1e-14, 0.05, 0.01, 0.05, 0.05};
  for (int n = 0; n < 5; ++n) EXPECT_LT(errors[n].value(), limits[n]) << "invariant " << n;
}

/// Takes Euler steps of heat with a periodic field, and returns what is left of its range.
inline double range_left_by_heat(InvariantNetwork& network, Field u, double dt, int steps) {
  const auto range = [&] { return std::ranges::max(u.values) - std::ranges::min(u.values); };
  const double start = range();
  const int reach = network.reach();
  Field wrapped(u.nx + 2 * reach, u.ny + 2 * reach);
  for (int step = 0; step < steps; ++step) {
    for (int y = 0; y < wrapped.ny; ++y) {
      for (int x = 0; x < wrapped.nx; ++x) {
        wrapped.at(x, y) = u.at((x + u.nx - reach) % u.nx, (y + u.ny - reach) % u.ny);
      }
    }
    const Field lap = network.invariants(wrapped, 1)[2];
    for (std::size_t n = 0; n < u.values.size(); ++n) u.values[n] += dt * lap.values[n];
  }
  return range() / start;
}

inline void expect_damps_rough_fields(InvariantNetwork& network) {
  // By t = 60 the longest wave on 16 cells has fallen to 1e-4.
  EXPECT_LT(range_left_by_heat(network, noise(16, 16), 0.15, 400), 1e-4);
  Field checkerboard(8, 8);
  for (int n = 0; n < 64; ++n) checkerboard.values[n] = (n + n / 8) % 2;
  EXPECT_LT(range_left_by_heat(network, checkerboard, 0.15, 10), 1e-2);
}

}  // namespace equipde::testing
