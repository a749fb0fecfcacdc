// Turns wall conditions into the ghost cells that kernels fill.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/ghosts.hpp"
#include "kernels/sweeper.hpp"
#include "solver/engine/lowering.hpp"
#include "solver/equations/system.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {

/// Ghosts mirror the interior: oddly about a wall's value, or evenly plus the slope for a wall's gradient.
/// Corners take the mean of the two orders of filling.
class Walls {
 public:
  Walls(const System& system, int width);

  /// For each of `System::with_ghosts`. The same pointer is returned for as long as it stays right. Throws
  /// InputError if the data are not finite at the first call.
  [[nodiscard]] std::shared_ptr<const std::vector<Ghosts>> at(double time, std::span<const double> sums = {});

  /// All the values that an unknown's fixed-value walls have been asked for.
  [[nodiscard]] const Extent& values_so_far(int unknown) const { return values_so_far_[unknown]; }

 private:
  /// A wall's data are sampled, unless they depend on its own value.
  struct Source {
    WallCondition condition;
    Sampler sampler;
    std::optional<LoweredProgram> response;
  };

  Source& source(int unknown, Side side) { return sources_[unknown * all_sides.size() + index_of(side)]; }
  void update(double time, std::span<const double> sums);

  const System& system_;
  Grid grid_;
  int width_;
  bool is_moving_;
  std::vector<Source> sources_;
  std::vector<Extent> values_so_far_;
  double time_ = 0;
  std::shared_ptr<const std::vector<Ghosts>> ghosts_;
};

}  // namespace equipde
