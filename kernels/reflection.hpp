// The cell inside a line that a cell past its end stands for, on every device. NVRTC compiles this text too.
#pragma once

#include "kernels/host_device.hpp"

namespace equipde {

/// A ghost cell, by its end of a line of `cells` cells and its distance from there. Layer 0 touches the wall.
struct GhostLayer {
  bool is_low;
  int layer;

  [[nodiscard]] EQUIPDE_HOST_DEVICE constexpr int cell(int cells) const {
    return is_low ? -1 - layer : cells + layer;
  }
  /// Where the line is shorter than the distance, this is a ghost of the other end.
  [[nodiscard]] EQUIPDE_HOST_DEVICE constexpr int mirror(int cells) const {
    return is_low ? layer : cells - 1 - layer;
  }
};

/// Mirrors `index` until it is inside, and calls `visit(GhostLayer)` for each ghost on the way.
template <class Visit>
EQUIPDE_HOST_DEVICE EQUIPDE_INLINE constexpr int mirrored_index(int index, int cells, const Visit& visit) {
  while (index < 0 || index >= cells) {
    const GhostLayer ghost{index < 0, index < 0 ? -1 - index : index - cells};
    visit(ghost);
    index = ghost.mirror(cells);
  }
  return index;
}

EQUIPDE_HOST_DEVICE EQUIPDE_INLINE constexpr int mirrored_index(int index, int cells) {
  return mirrored_index(index, cells, [](GhostLayer /*ghost*/) {});
}

/// The same for a line whose ends are joined.
EQUIPDE_HOST_DEVICE EQUIPDE_INLINE constexpr int wrapped_index(int index, int cells) {
  return index < 0 || index >= cells ? (index % cells + cells) % cells : index;
}

}  // namespace equipde
