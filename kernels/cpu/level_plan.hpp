// One time level as the row operations that the CPU runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "kernels/cpu/fusion/fused_kernel.hpp"
#include "kernels/cpu/row_kernels.hpp"
#include "kernels/program.hpp"

namespace equipde::cpu {

/// An index into a list of operations, standing also for the rows that the operation produces.
using OperationId = int;
inline constexpr OperationId no_operation = -1;

/// Where an instruction's rows are to be had.
enum class RowSource : std::uint8_t { input_plane, given_plane, one_row, computed };

[[nodiscard]] RowSource row_source_of(const Instruction& instruction);

/// One link of the pipeline. With a tile's wavefront at row f, an operation has produced the rows below f +
/// margin.
template <class T>
struct Operation {
  /// The walls with which the next level extends these rows.
  struct Extension {
    int level;
    int unknown;
    int width;
  };

  /// An `Input` here is a plane in memory, and other instructions refer to operations.
  Instruction instruction;
  RowSource source = row_source_of(instruction);
  std::vector<Operand> reads;
  int level = 0;
  int margin = -1;   ///< Cells needed around a tile; -1 if the operation is not needed.
  int overhang = 0;  ///< Cells computed past a wall.
  std::optional<Extension> extension;

  std::vector<int> stored_to;  ///< Slots of the result that take these rows.
  std::vector<int> watched_as;
  int kept_from = 0;  ///< Once its last reader has run, rows below f + kept_from are dead.
  std::vector<OperationId> last_reader_of;

  PointwiseKernel<T> pointwise = nullptr;
  LookupKernel<T> lookup = nullptr;
  const FusedKernel<T>* fused = nullptr;  ///< In place of the others, on all the `reads`.
  CombineKernel<T> combine = nullptr;
  std::optional<StencilWeights<T>> weights;
  int radius = 0;
  bool carries = false;     ///< Whether its stencil needs `CombineRows::carry`.
  bool is_inlined = false;  ///< Whether its readers compute it, so that it never runs.

  [[nodiscard]] bool is_input() const { return source == RowSource::input_plane; }
  [[nodiscard]] bool is_plane() const { return is_input() || source == RowSource::given_plane; }
  /// Whether it writes straight into the result, with no rows of its own.
  [[nodiscard]] bool writes_through() const { return margin == 0 && !stored_to.empty() && !is_plane(); }
  /// Whether all its rows are alike, and one buffer serves for them.
  [[nodiscard]] bool repeats_one_row() const {
    return source == RowSource::one_row && !extension && !writes_through();
  }
  [[nodiscard]] bool has_own_rows() const { return !is_plane() && !writes_through() && !repeats_one_row(); }
};

/// The instruction with its operands replaced.
[[nodiscard]] Instruction renumbered(Instruction instruction, std::span<const OperationId> operation_of);

template <class T>
struct LevelPlan {
  /// `factor_stencils` splits Laplacians that have a `Prefilter` into their two cheaper operations.
  LevelPlan(const Program& program, bool factor_stencils);
  LevelPlan(const LevelPlan&) = delete;

  [[nodiscard]] std::size_t running_operations() const {
    return std::ranges::count(operations, false, &Operation<T>::is_inlined);
  }

  std::vector<Operation<T>> operations;  ///< Here an `Input` is a slot.
  std::vector<OperationId> outputs;      ///< Per slot; `no_operation` empties it.
  std::vector<OperationId> watched;
  std::map<int, int> ghost_widths;  ///< By slot, for those that are read.

 private:
  std::list<FusedKernel<T>> fused_;
};

}  // namespace equipde::cpu
