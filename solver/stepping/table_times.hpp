// The times at which a system reads the points of its tables.
#pragma once

#include <vector>

#include "solver/equations/system.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {

/// Covers tables whose argument moves at a constant speed in t, apart from the jumps of `floor`.
class TableTimes {
 public:
  explicit TableTimes(const System& system);

  /// The first after `time`, beyond round-off; infinite if there is none.
  [[nodiscard]] double next(double time);

 private:
  /// An argument on its way through a curve's knots, or without a curve through the whole numbers.
  struct Passage {
    PointSampler argument;
    double speed;
    const Curve* curve;
  };

  bool add(Expr argument, const Curve* curve);

  std::vector<Passage> passages_;
};

}  // namespace equipde
