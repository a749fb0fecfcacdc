// A derivative stencil that is even or odd along each axis.
#pragma once

#include <cstdint>
#include <vector>

namespace equipde {

enum class Parity : std::uint8_t { even, odd };

/// Weights for unit spacing, applied by correlation: (S u)(x, y) = Σ weight(dx, dy) · u(x + dx, y + dy).
class Stencil {
 public:
  static constexpr int max_radius = 6;

  /// `quadrant[dy * (radius + 1) + dx]` is the weight at dx, dy >= 0; it is zero on an odd axis's centre
  /// line.
  Stencil(int radius, Parity parity_x, Parity parity_y, std::vector<double> quadrant);

  [[nodiscard]] int radius() const { return radius_; }
  [[nodiscard]] Parity parity_x() const { return parity_x_; }
  [[nodiscard]] Parity parity_y() const { return parity_y_; }

  /// Zero beyond the radius.
  [[nodiscard]] double weight(int dx, int dy) const;

  /// C(i, j) in S = Σ C(i, j) · X_i · Y_j, the form that kernels evaluate. X_0 is the identity, and X_i u is
  /// u(x + i) - 2 u(x) + u(x - i) on an even axis and u(x + i) - u(x - i) on an odd one. C(0, 0), the sum of
  /// all weights, is taken as zero, so constants give exactly zero and sums are conserved in any precision.
  [[nodiscard]] double difference_weight(int i, int j) const;

  /// Whether all weights lie on the two axes.
  [[nodiscard]] bool is_cross() const;

  /// Σ weight(dx, dy) · f(kx dx) · g(ky dy), with cos on an even axis and sin on an odd one. For long waves
  /// this is kx for ∂x, -(kx² + ky²) for Δ, and kx ky for ∂xy.
  [[nodiscard]] double symbol(double kx, double ky) const;

  [[nodiscard]] Stencil transposed() const;

  bool operator==(const Stencil&) const = default;

 private:
  int radius_;
  Parity parity_x_;
  Parity parity_y_;
  std::vector<double> quadrant_;
};

}  // namespace equipde
