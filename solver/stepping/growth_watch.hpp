// Stops a run whose network, which has no certificate, makes the solution grow.
#pragma once

#include <functional>
#include <vector>

#include "solver/engine/engine.hpp"

namespace equipde {

/// Compares the solution's range with that of a trusted one.
class GrowthWatch {
 public:
  /// The range of one of the case's unknowns, at times that never fall.
  using Reference = std::function<Extent(int unknown, double time)>;

  GrowthWatch(const Engine& engine, int unknowns, Reference reference);

  /// At the engine's present time. Throws Diverged.
  void check();

  void archive(Archive& archive) { archive("seen", seen_); }

 private:
  const Engine& engine_;
  Reference reference_;
  std::vector<Extent> seen_;  ///< All the values that each of its unknowns has had.
  std::vector<double> cells_;
};

}  // namespace equipde
