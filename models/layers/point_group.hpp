// The turns of the plane by multiples of 1/N of a turn, C_N, or those and their mirror images, D_N.
#pragma once

namespace equipde {

/// Element r, below N, turns by r steps from x towards y. Element N + r first takes y to -y, and then turns.
struct PointGroup {
  int orientations;
  bool mirrors;

  [[nodiscard]] int order() const { return mirrors ? 2 * orientations : orientations; }

  [[nodiscard]] int element(int steps, bool mirrored = false) const {
    return (mirrored ? orientations : 0) + (steps % orientations + orientations) % orientations;
  }
  [[nodiscard]] int steps(int g) const { return g % orientations; }
  [[nodiscard]] bool is_mirrored(int g) const { return g >= orientations; }

  /// `h`, and then `g`.
  [[nodiscard]] int product(int g, int h) const {
    return element(steps(g) + (is_mirrored(g) ? -steps(h) : steps(h)), is_mirrored(g) != is_mirrored(h));
  }
  [[nodiscard]] int inverse(int g) const { return is_mirrored(g) ? g : element(-g); }

  bool operator==(const PointGroup&) const = default;
};

}  // namespace equipde
