// The functions whose sums are the filters of lifting and group convolution.
#pragma once

#include <vector>

namespace equipde {

inline constexpr int widest_window = 31;

/// Functions in a basis of rings. Ring 0 has harmonic 0, the first and last rings go up to 2, and those
/// between up to 3. Higher harmonics would alias on the grid.
[[nodiscard]] constexpr int ring_functions(int radius) {
  return radius < 2 ? 1 + 5 * radius : 7 * radius - 3;
}

[[nodiscard]] constexpr int basis_size(int orientations, int window) {
  return orientations == 1 ? window * window : ring_functions(window / 2);
}

/// m for cos mφ, and -m for the sin mφ that follows it.
[[nodiscard]] constexpr int harmonic_of(int function) {
  const int in_ring = function == 0 ? 0 : function <= 5 ? function - 1 : (function - 6) % 7;
  return in_ring % 2 == 1 ? (in_ring + 1) / 2 : -in_ring / 2;
}

/// Gaussian rings times circular harmonics, which turn analytically. Each ring in turn gives 1, cos φ, sin φ,
/// cos 2φ, sin 2φ, ..., so windows of 1, 3, 5 and 7 cells have 1, 6, 11 and 18 functions. With a single
/// orientation nothing turns, and the functions are the window's cells.
class FilterBasis {
 public:
  /// `window` is odd.
  FilterBasis(int orientations, int window);

  [[nodiscard]] int size() const { return basis_size(orientations_, window_); }

  /// [function, y, x], turned from x towards y by `orientation` steps. A function's norm is about one.
  [[nodiscard]] std::vector<double> turned(int orientation) const;

 private:
  void add_ring(int ring, int harmonic);

  int orientations_;
  int window_;
  std::vector<double> values_;
};

}  // namespace equipde
