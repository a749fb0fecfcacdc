// Chebyshev steps of hundreds of stages in single precision.
//
// The plain recurrence magnifies a cell's rounding by the square of the stages. Here the stages are kept as
// offsets from the step's start, and advanced by their differences (Reinsch's device), so a field is rounded
// only on its way into a stencil.
#include <Eigen/Core>
#include <Eigen/LU>

#include "solver/stepping/chebyshev_stages.hpp"
#include "solver/stepping/stepper.hpp"

namespace equipde {
namespace {

/// The smallest weights on the stages' offsets whose sum is the step's leading error. The usual estimate
/// contains the rate, whose round-off would hide errors far above the tolerance.
Eigen::VectorXd error_weights(const std::vector<ChebyshevStage>& stages) {
  // Each offset's coefficients of z, z² and z³, for y' = z y / dt.
  Eigen::Matrix3Xd series(3, stages.size());
  Eigen::Vector3d last = Eigen::Vector3d::Zero();
  Eigen::Vector3d before_last = last;
  for (int j = 0; j < series.cols(); ++j) {
    const ChebyshevStage& stage = stages[j];
    series.col(j) = stage.last * last + stage.before_last * before_last +
                    stage.rate * Eigen::Vector3d(1, last[0], last[1]) +
                    Eigen::Vector3d(stage.first_rate, 0, 0);
    before_last = last;
    last = series.col(j);
  }
  series.col(0).setZero();  // the first stage is of first order only
  const Eigen::Matrix3d gram = series * series.transpose();
  return series.transpose() * (gram.inverse() * Eigen::Vector3d(0, 0, last[2] - 1.0 / 6));
}

class LongChebyshevStages final : public Stages {
 public:
  LongChebyshevStages(Engine& engine, const StencilOperator& op) : engine_(engine) {
    Tree& tree = *engine.system.tree;
    const int unknowns = engine.system.size();
    const auto argument = [&](int index) { return tree.argument(index); };

    std::vector<std::optional<Expr>> after_first(role_count * unknowns);
    std::vector<std::optional<Expr>> after_next(role_count * unknowns);
    for (int f = 0; f < unknowns; ++f) {
      const auto slot = [&](Role role) { return role * unknowns + f; };
      const auto held = [&](Role role) { return tree.slot(slot(role)); };
      const Expr rate = engine.system.equations[f].rate.value;

      const Expr first_offset = argument(1) * held(first_rate);
      after_first[slot(latest)] = held(latest) + first_offset;
      after_first[slot(first)] = held(latest);
      after_first[slot(offset)] = after_first[slot(stride)] = first_offset;
      after_first[slot(error)] = argument(2) * held(first_rate);
      after_first[slot(first_rate)] = after_next[slot(first_rate)] = held(first_rate);

      const Expr next_stride = argument(1) * held(stride) + argument(2) * held(offset) + argument(3) * rate +
                               argument(4) * held(first_rate);
      const Expr next_offset = held(offset) + next_stride;
      after_next[slot(latest)] = held(first) + next_offset;
      after_next[slot(first)] = held(first);
      after_next[slot(offset)] = next_offset;
      after_next[slot(stride)] = next_stride;
      after_next[slot(error)] = held(error) + argument(5) * next_offset;

      errors.push_back(trapezoidal_error(held(offset), held(first_rate), rate));
      quiet_errors.push_back(held(error));
    }
    first_stage_ = &engine.compile(after_first, {}, op);
    next_stage_ = &engine.compile(after_next, {}, op);
  }

  void push(Slots& slots, double dt, int count) override {
    const std::vector<ChebyshevStage> stage = chebyshev_stages(count);
    const Eigen::VectorXd weights = error_weights(stage);
    engine_.push(slots, *first_stage_, {engine_.time, dt * stage[0].first_rate, 0});
    for (int j = 1; j < count; ++j) {
      engine_.push(slots, *next_stage_,
                   {engine_.time + stage[j - 1].time * dt, -stage[j].before_last,
                    stage[j].last + stage[j].before_last - 1, dt * stage[j].rate, dt * stage[j].first_rate,
                    weights[j]});
    }
  }

 private:
  /// Each role has one slot per unknown.
  enum Role : std::uint8_t { latest, first_rate, first, offset, stride, error, role_count };

  Engine& engine_;
  CompiledLevel* first_stage_;
  CompiledLevel* next_stage_;
};

}  // namespace

std::unique_ptr<Stages> make_long_chebyshev_stages(Engine& engine, const StencilOperator& op) {
  return std::make_unique<LongChebyshevStages>(engine, op);
}

}  // namespace equipde
