#include "solver/range_guard.hpp"

#include <algorithm>

#include "solver/calculus.hpp"
#include "solver/stiffness.hpp"

namespace equipde {

RangeGuard::RangeGuard(const Engine& engine) : engine_(engine) {
  for (int f = 0; f < engine.system.size(); ++f) {
    const Equation& equation = engine.system.equations[f];
    const Expr u = engine.system.tree->slot(f);
    const bool is_diffusion = diffusivity_of(equation.rate.value, u).has_value();
    const bool has_flux = std::ranges::any_of(equation.walls, [](const WallCondition& wall) {
      return wall.kind == Wall::Kind::gradient && wall.data.value.constant() != 0;
    });
    // Only a constant diffusivity is known not to turn negative.
    const std::optional<Expr> factor = factor_of(equation.rate.value, lap(u));
    bounds_.push_back({is_diffusion, is_diffusion, has_flux || !factor || !factor->constant()});
  }
}

RangeGuard::Verdict RangeGuard::judge(int unknown, const Extent& extent, double slack) const {
  Extent data = engine_.initial_extents[unknown];
  data.include(engine_.walls.values_so_far(unknown));
  return {!bounds_[unknown].has_low || extent.low >= data.low - slack,
          !bounds_[unknown].has_high || extent.high <= data.high + slack};
}

bool RangeGuard::admits(std::span<const Extent> extents, std::span<const double> slack) const {
  for (int f = 0; f < std::ssize(bounds_); ++f) {
    const Verdict holds = judge(f, extents[f], slack[f]);
    if (!holds.low || !holds.high) return false;
  }
  return true;
}

bool RangeGuard::drop_broken(std::span<const Extent> extents, std::span<const double> slack) {
  bool dropped = false;
  for (int f = 0; f < std::ssize(bounds_); ++f) {
    if (!bounds_[f].is_forced) continue;
    const Verdict holds = judge(f, extents[f], slack[f]);
    dropped = dropped || !holds.low || !holds.high;
    bounds_[f].has_low = bounds_[f].has_low && holds.low;
    bounds_[f].has_high = bounds_[f].has_high && holds.high;
  }
  return dropped;
}

}  // namespace equipde
