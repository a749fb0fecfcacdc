// What a system's data do in time, which the error of a step that passes over it would not show.
#pragma once

#include <optional>
#include <vector>

#include "solver/equations/system.hpp"
#include "solver/expressions/intervals.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {

/// Follows the largest parts of the formulas that depend on t alone. Its answers depend on their arguments
/// only.
class Forcing {
 public:
  struct Switch {
    double time;
    bool jumps;  ///< Otherwise it is a kink.
  };

  explicit Forcing(const System& system);

  /// To round-off.
  [[nodiscard]] std::optional<Switch> first_switch(Interval span);

  /// Whether every part stays as close to its chord as this share of its range from time 0 to `horizon`.
  [[nodiscard]] bool is_straight(Interval span, double share, double horizon);

 private:
  class Signal {
   public:
    explicit Signal(Expr formula) : bounds_(formula), values_(formula) {}

    [[nodiscard]] std::optional<Switch> first_switch(Interval span, int& work_left);
    [[nodiscard]] bool is_straight(Interval span, double share, double horizon);

   private:
    [[nodiscard]] double at(double time) { return values_(0, 0, time); }
    [[nodiscard]] Bounds over(Interval span) { return bounds_({{0, 0}, {0, 0}, span}); }
    [[nodiscard]] std::uint64_t branch_at(double time) {
      return bounds_.branch_at({{0, 0}, {0, 0}, {time, time}});
    }
    /// Shows `visit` the middles of pieces whose bounds reach beyond `known`, the farthest first, while it
    /// returns true.
    template <class Visit>
    void search(Interval span, const Interval& known, Visit visit);
    [[nodiscard]] Interval range_up_to(double horizon);

    IntervalEvaluator bounds_;
    PointSampler values_;
    double horizon_ = -1;
    Interval range_;  ///< Up to that.
  };

  std::vector<Signal> signals_;
};

}  // namespace equipde
