// The tests that every sweeper must pass. A backend's test file instantiates them.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>

#include "tests/support/sweep_trial.hpp"

namespace equipde {

struct Backend {
  std::string name;
  SweeperFactory make;
  int large_nx;  ///< With `large_ny`, odd and large enough for several tiles each way.
  int large_ny;
  std::optional<std::string> (*why_unavailable)() = nullptr;

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }
};

class SweeperConformance : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  /// Expects the reference's result, and the same bits at the sweeper's own depth and at `depth`.
  static void check(const SweepTrial& trial, int depth = 3);

  [[nodiscard]] static Grid large_grid(bool periodic_x = false, bool periodic_y = false);
};

}  // namespace equipde
