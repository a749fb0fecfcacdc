// Several time levels unrolled into one pipeline of row operations.
#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/level_plan.hpp"

namespace equipde::cpu {

template <class T>
struct Schedule {
  /// The plans outlive it.
  explicit Schedule(std::span<const LevelPlan<T>* const> levels);

  std::vector<Operation<T>> operations;
  std::vector<OperationId> outputs;  ///< Per slot of the result.
  int watched_count = 0;
  int margin = 0;  ///< The largest of any operation.
};

}  // namespace equipde::cpu
