// Stops a run whose network, which has no certificate, makes the solution grow.
#pragma once

#include <vector>

#include "solver/engine.hpp"

namespace equipde {

/// Solves the same case with second-order differences, at a small share of the network's cost, and compares
/// the ranges of the two solutions.
class GrowthWatch {
 public:
  GrowthWatch(const Case& problem, const Engine& engine);

  /// At the engine's present time. Throws Diverged.
  void check();

  auto members() { return std::tie(seen_); }

 private:
  const Engine& engine_;
  Simulation differences_;
  std::vector<Extent> seen_;  ///< All the values that each of its unknowns has had.
  std::vector<double> cells_;
};

}  // namespace equipde
