// Bivariate polynomials with their exact invariants, and the two random sets that networks are trained on.
#pragma once

#include <vector>

#include "data/base/field.hpp"
#include "data/base/random.hpp"

namespace equipde {

/// The differential invariants of SE(2) up to second order, at one point.
struct PointInvariants {
  double u = 0;
  double grad_sq = 0;
  double lap = 0;
  double grad_hess_grad = 0;
  double hess_sq = 0;
};

/// A square of `size` x `size` points, centred on the origin and turned anticlockwise by `angle`.
struct Patch {
  int size = 1;
  double spacing = 1;
  double angle = 0;
};

class Polynomial {
 public:
  /// Zero, with room for every monomial of total degree up to `degree`.
  explicit Polynomial(int degree);

  [[nodiscard]] int degree() const { return degree_; }

  /// Of x^i y^j, for i + j <= degree.
  [[nodiscard]] double& coefficient(int i, int j) { return coefficients_[j * (degree_ + 1) + i]; }
  [[nodiscard]] double coefficient(int i, int j) const { return coefficients_[j * (degree_ + 1) + i]; }

  /// All of them, as a square matrix [j, i].
  [[nodiscard]] const std::vector<double>& coefficients() const { return coefficients_; }

  [[nodiscard]] PointInvariants invariants(double x, double y) const;
  [[nodiscard]] Field sample(const Patch& patch) const;

 private:
  int degree_;
  std::vector<double> coefficients_;
};

/// The points (i/29, j/29) for i, j from -14 to 14, on which the paper samples its polynomials.
inline constexpr Patch paper_patch{.size = 29, .spacing = 1.0 / 29};

inline constexpr int paper_degree = 10;

/// Of total degree `paper_degree`, with coefficients uniform in [-1, 1].
[[nodiscard]] Polynomial paper_polynomial(Random& random);

/// The Taylor polynomial of three random plane waves with wavelengths of 4 and more, and amplitudes about
/// inverse to their wavenumbers. Its degree lets it follow them over |x|, |y| <= `reach`, turned by any
/// angle.
[[nodiscard]] Polynomial broadband_polynomial(Random& random, int reach);

}  // namespace equipde
