// Polynomials on the unit square in Bernstein form, and bounds on them that are proved rather than sampled.
#pragma once

#include <functional>
#include <vector>

namespace equipde {

/// Σ c(i, j) · s^i (1 - s)^(m - i) · t^j (1 - t)^(n - j). This is the Bernstein basis without its binomial
/// factors, so that a product is a convolution. If no coefficient is negative, neither is the polynomial.
class BernsteinPolynomial {
 public:
  BernsteinPolynomial(double constant) : coefficients_{constant} {}

  [[nodiscard]] static BernsteinPolynomial s();
  [[nodiscard]] static BernsteinPolynomial t();

  [[nodiscard]] int degree_s() const { return degree_s_; }
  [[nodiscard]] int degree_t() const { return degree_t_; }
  [[nodiscard]] double coefficient(int i, int j) const { return coefficients_[i * (degree_t_ + 1) + j]; }

  [[nodiscard]] double operator()(double s, double t) const;

  /// For a polynomial that vanishes where s = 0.
  [[nodiscard]] BernsteinPolynomial divided_by_s() const;

  friend BernsteinPolynomial operator*(const BernsteinPolynomial& a, const BernsteinPolynomial& b);
  friend BernsteinPolynomial operator+(const BernsteinPolynomial& a, const BernsteinPolynomial& b);
  friend BernsteinPolynomial operator-(const BernsteinPolynomial& a, const BernsteinPolynomial& b) {
    return a + -1 * b;
  }

 private:
  BernsteinPolynomial(int degree_s, int degree_t, std::vector<double> coefficients);

  /// The same polynomial, written with degrees at least as high.
  [[nodiscard]] BernsteinPolynomial elevated(int degree_s, int degree_t) const;

  int degree_s_ = 0;
  int degree_t_ = 0;
  std::vector<double> coefficients_;
};

/// A function on the unit square, whose upper bounds can be stated with polynomials.
struct BoundedFunction {
  std::function<double(double s, double t)> value;
  /// Polynomials that are all non-negative exactly where the function is at most `bound`.
  std::function<std::vector<BernsteinPolynomial>(double bound)> conditions;
};

/// A number that the function exceeds nowhere, found by subdivision. It is within 1e-10 of the maximum
/// (relative to it, above 1), unless proving that would take thousands of boxes at once; it then loosens, and
/// still holds. Infinity if the function is not finite.
[[nodiscard]] double upper_bound(const BoundedFunction& function);

}  // namespace equipde
