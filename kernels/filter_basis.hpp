// The functions whose sums are the filters of lifting and group convolution.
#pragma once

#include <vector>

namespace equipde {

/// Rings are numbered by their radius in cells. Higher harmonics than these alias on the grid.
[[nodiscard]] constexpr int highest_harmonic(int ring, int radius) {
  if (ring == 0) return 0;
  return ring == 1 || ring == radius ? 2 : 3;
}

/// Gaussian rings times circular harmonics, which turn analytically. Each ring in turn gives 1, cos φ, sin φ,
/// cos 2φ, sin 2φ, ..., so windows of 1, 3, 5 and 7 cells have 1, 6, 11 and 18 functions. With a single
/// orientation nothing turns, and the functions are the window's cells.
class FilterBasis {
 public:
  /// `window` is odd.
  FilterBasis(int orientations, int window);

  [[nodiscard]] int size() const { return static_cast<int>(harmonics_.size()); }

  /// m for cos mφ, and -m for the sin mφ that follows it.
  [[nodiscard]] int harmonic(int function) const { return harmonics_[function]; }

  /// [function, y, x], turned from x towards y by `orientation` steps. A function's norm is about one.
  [[nodiscard]] std::vector<double> turned(int orientation) const;

 private:
  void add_ring(int ring, int harmonic);

  int orientations_;
  int window_;
  std::vector<int> harmonics_;
  std::vector<double> values_;
};

}  // namespace equipde
