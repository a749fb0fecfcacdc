// A system on a device: its state, and the means by which integrators advance it.
#pragma once

#include <deque>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/sweeper.hpp"
#include "solver/devices/device.hpp"
#include "solver/engine/archive.hpp"
#include "solver/engine/lowering.hpp"
#include "solver/engine/statistics.hpp"
#include "solver/engine/walls.hpp"
#include "solver/equations/system.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {

/// One level's program, with the work on whole planes that must come before it.
struct CompiledLevel {
  /// One application of a whole-plane operation.
  struct Call {
    PlaneOperation* operation;
    CompiledLevel* preparation;  ///< Gives the operand, and then what each result starts from.
    std::map<int, int> slots;    ///< From which the program reads each result.
  };

  LoweredProgram lowered;
  std::vector<int> sums;
  std::vector<Call> calls;  ///< Inner ones first.
  /// Empty, or for each of `System::walled` the level that gives it, if it is read. The program finds them
  /// right after the unknowns, where slots have ghosts.
  std::vector<CompiledLevel*> definitions;
  bool has_walls = true;  ///< False if it reads no ghosts and these wait for a sum, perhaps its own.
};

class Engine {
 public:
  /// Sets the initial state. Throws InputError if it is not finite.
  Engine(const System& system, const StencilOperator& op, const SweeperSetup& setup, Device device);

  /// The level lives as long as the engine.
  CompiledLevel& compile(std::span<const std::optional<Expr>> outputs, std::span<const Expr> watched,
                         const StencilOperator& with);

  /// Queues one level for `slots`. Its arguments are the time, which also sets the walls, and then
  /// coefficients.
  void push(Slots& slots, CompiledLevel& level, std::initializer_list<double> arguments);

  /// Runs what is queued, and then the operation.
  void push(Slots& slots, PlaneOperation& operation, double at_time);

  /// Runs what is queued, and returns the extents that the last level watches.
  std::vector<Extent> finish(Slots& slots);

  /// One value on the whole block, with nothing queued.
  [[nodiscard]] Plane evaluate(Slots slots, Expr value, double at_time);

  /// One of the system's integrals, with nothing queued. Its bits depend on neither threads nor processes.
  [[nodiscard]] double integral(const Slots& slots, int index, double at_time);

  /// The system's integrals, with those that boundaries use brought up to the present state.
  std::span<const double> present_sums();

  /// All the values imposed on an unknown so far: at walls, at the domain's edge and in held regions.
  [[nodiscard]] const Extent& imposed_values(int unknown) const { return imposed_[unknown]; }

  /// Its names are those that every release reads; see `Checkpoint`.
  void archive(Archive& archive);

  /// Widens `initial_extents` to the present fields, for an integrator that starts from them.
  void start_from_present_fields();

  /// Throws Diverged.
  [[noreturn]] void diverge(int unknown, double at_time) const;

  const System& system;
  const StencilOperator& op;
  const SweeperSetup setup;
  const Device device;
  Walls walls;
  std::unique_ptr<Sweeper> sweeper;

  Slots fields;
  std::vector<Extent> initial_extents;
  double time = 0;
  bool is_steady = false;  ///< Set by the integrator, which ends the run.
  const std::uint64_t seed = system.seed;
  std::uint64_t random_key = 0;  ///< Chooses the noise of the levels pushed from now on.
  Statistics statistics;

 private:
  void set_initial_state(const Equation& equation);
  void note_outline_values(double at_time);
  void merge_across_processes(std::vector<Extent>& extents);
  int plane_of(int cell_data);
  std::vector<CompiledLevel::Call> compile_calls(std::span<const NodeId> roots,
                                                 std::map<NodeId, Expr>& results,
                                                 const StencilOperator& with);
  void place_definitions(std::span<Expr* const> values, CompiledLevel& level, const StencilOperator& with);
  Plane result_of(Slots slots, CompiledLevel& level, double at_time);
  void run_calls(Slots& slots, const CompiledLevel& level, std::initializer_list<double> arguments);

  /// A value imposed on the outline of a mask or a held region.
  struct OutlineValue {
    int unknown;
    std::span<const Cut> cuts;
    PointSampler value;
    bool is_moving;
  };

  std::vector<OutlineValue> outlines_;  ///< Those that may yet bring new values.
  std::vector<Extent> imposed_;
  std::map<int, int> planes_;  ///< By the tree's cell data.
  std::deque<CompiledLevel> levels_;
  std::map<NodeId, CompiledLevel*> evaluations_;
  std::vector<double> sums_;  ///< The latest value of each.
  std::size_t longest_queue_;
  std::vector<Level> queue_;
  std::vector<double> scalars_;
  std::vector<std::size_t> scalars_end_;
};

}  // namespace equipde
