// The range that diffusion may not leave: that of its initial, wall and ambient values.
#pragma once

#include <span>
#include <vector>

#include "solver/engine/engine.hpp"

namespace equipde {

/// What an unknown's errors are measured against.
struct FieldScale {
  double range = 0;      ///< The width of all the values that it has had.
  double round_off = 0;  ///< Of one step.
};

/// Watches each unknown whose equation is diffusion with sources. A source or a flux may truly carry it past
/// a bound, which is then dropped.
class RangeGuard {
 public:
  explicit RangeGuard(const Engine& engine);

  /// How far the worst unknown is past a bound, in units of its slack; a monotone step `has_room` for more.
  [[nodiscard]] double overshoot(std::span<const Extent> extents, std::span<const FieldScale> scales,
                                 bool has_room) const;

  /// Drops the bounds that a monotone step broke, if a source or a flux can have done it, and by more than
  /// the step's `errors`, if there are any. Returns whether it dropped one.
  bool drop_broken(std::span<const Extent> extents, std::span<const FieldScale> scales, bool has_room,
                   std::span<const double> errors);

  /// Stops watching the reacting unknowns whose overshoot is too slow or too late to be ringing at a jump.
  /// `length` is the step's times the spectral radius. Returns whether there were any.
  bool release_reacting(std::span<const Extent> extents, std::span<const FieldScale> scales, double length);

  /// Counts an accepted step of that length towards the end of the watch on reacting unknowns.
  void note_step(double length);

  void archive(Archive& archive) {
    archive("watches", watches_);
    archive("elapsed", elapsed_);
  }

 private:
  struct Watch {
    bool has_low = false;
    bool has_high = false;
    bool is_forced = false;
    bool reacts = false;  ///< It has a nonlinear source, which can keep fronts steep for good.
    Extent data;          ///< Initial and ambient.
    bool has_rung = false;

    void archive(Archive& archive) {
      archive("has_low", has_low);
      archive("has_high", has_high);
      archive("is_forced", is_forced);
      archive("reacts", reacts);
      archive("data", data);
      archive("has_rung", has_rung);
    }
  };

  /// How far past each bound an unknown is; 0 or less if it is within, or not watched.
  struct Excess {
    double low;
    double high;
  };
  [[nodiscard]] Excess excess(int unknown, const Extent& extent) const;

  const Engine& engine_;
  std::vector<Watch> watches_;
  double elapsed_ = 0;  ///< In units of 1 / spectral radius.
};

}  // namespace equipde
