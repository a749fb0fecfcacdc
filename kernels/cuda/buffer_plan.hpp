// Which shared-memory buffers a program needs, and how they change roles from level to level.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kernels/cuda/tiling.hpp"
#include "kernels/program.hpp"

namespace equipde::cuda {

/// A level starts with slot s in buffer s. Buffers are then renumbered, not copied, so that this holds again.
struct BufferPlan {
  int slot_count = 0;  ///< The more of the slots read and the slots written.
  int scalar_count = 0;
  int reach = 0;
  bool is_light = false;           ///< As in `TileNeeds`.
  std::vector<int> margins;        ///< Per value, as `margins` gives them.
  std::vector<int> slot_margins;   ///< Per slot, the largest of its inputs'.
  std::vector<bool> slot_is_read;  ///< Whether the level computes with it, beyond handing it on.

  std::vector<int> given;          ///< The given planes that it reads. Their buffers follow the slots'.
  std::map<ValueId, int> scratch;  ///< The buffer of each computed value that feeds a stencil or a shift.
  std::map<int, ValueId> written;  ///< What the level leaves in each buffer that receives an output.
  std::vector<int> next;           ///< The next level's buffer i is this one's buffer next[i].

  [[nodiscard]] int buffer_count() const { return static_cast<int>(next.size()); }
  [[nodiscard]] TileNeeds needs() const { return {reach, buffer_count(), is_light}; }

  /// The buffer of an `Input` or a `Given`.
  [[nodiscard]] std::optional<int> loaded_buffer(const Instruction& instruction) const;
};

[[nodiscard]] BufferPlan plan_buffers(const Program& program);

}  // namespace equipde::cuda
