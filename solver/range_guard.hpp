// The range that diffusion may not leave: that of its initial and wall data.
#pragma once

#include <span>
#include <vector>

#include "solver/engine.hpp"

namespace equipde {

/// Watches each unknown whose equation is diffusion with sources. A source or a flux may truly carry it past
/// a bound, which is then dropped.
class RangeGuard {
 public:
  explicit RangeGuard(const Engine& engine);

  /// Whether no unknown is past a bound by more than its own `slack`.
  [[nodiscard]] bool admits(std::span<const Extent> extents, std::span<const double> slack) const;

  /// Drops the bounds that are broken, if a source or flux can have broken them. Returns whether there were
  /// any.
  bool drop_broken(std::span<const Extent> extents, std::span<const double> slack);

 private:
  struct Bounds {
    bool has_low;
    bool has_high;
    bool is_forced;
  };

  /// Which of the unknown's bounds hold or are not watched.
  struct Verdict {
    bool low;
    bool high;
  };
  [[nodiscard]] Verdict judge(int unknown, const Extent& extent, double slack) const;

  const Engine& engine_;
  std::vector<Bounds> bounds_;
};

}  // namespace equipde
