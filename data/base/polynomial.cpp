#include "data/base/polynomial.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace equipde {
namespace {

using std::numbers::pi;

/// A function of one variable with its first two derivatives.
struct Jet {
  double value = 0;
  double first = 0;
  double second = 0;

  /// One step of Horner's rule: f(t) becomes t f(t) + constant.
  void advance(double t, double constant) {
    second = second * t + 2 * first;
    first = first * t + value;
    value = value * t + constant;
  }
};

/// Adds the Taylor series of amplitude · cos(kx x + ky y + phase).
void add_wave(Polynomial& sum, double amplitude, double kx, double ky, double phase) {
  const double derivatives[]{std::cos(phase), -std::sin(phase), -std::cos(phase), std::sin(phase)};
  double along_y = amplitude;
  for (int j = 0; j <= sum.degree(); ++j) {
    double term = along_y;
    for (int i = 0; i + j <= sum.degree(); ++i) {
      sum.coefficient(i, j) += term * derivatives[(i + j) % 4];
      term *= kx / (i + 1);
    }
    along_y *= ky / (j + 1);
  }
}

}  // namespace

Polynomial::Polynomial(int degree) : degree_(degree), coefficients_((degree + 1) * (degree + 1)) {}

PointInvariants Polynomial::invariants(double x, double y) const {
  Jet u, ux, uxx;  // Each as a function of y.
  for (int j = degree_; j >= 0; --j) {
    Jet row;
    for (int i = degree_ - j; i >= 0; --i) row.advance(x, coefficient(i, j));
    u.advance(y, row.value);
    ux.advance(y, row.first);
    uxx.advance(y, row.second);
  }
  const double gx = ux.value, gy = u.first;
  const double hxx = uxx.value, hxy = ux.first, hyy = u.second;
  return {.u = u.value,
          .grad_sq = gx * gx + gy * gy,
          .lap = hxx + hyy,
          .grad_hess_grad = gx * gx * hxx + 2 * gx * gy * hxy + gy * gy * hyy,
          .hess_sq = hxx * hxx + 2 * hxy * hxy + hyy * hyy};
}

Field Polynomial::sample(const Patch& patch) const {
  const double along = patch.spacing * std::cos(patch.angle);
  const double across = patch.spacing * std::sin(patch.angle);
  const double centre = (patch.size - 1) / 2.0;
  std::vector<double> x, y;
  for (int j = 0; j < patch.size; ++j) {
    for (int i = 0; i < patch.size; ++i) {
      x.push_back((i - centre) * along - (j - centre) * across);
      y.push_back((i - centre) * across + (j - centre) * along);
    }
  }
  // Horner's rule on all points at once, which vectorizes.
  Field field(patch.size, patch.size);
  std::vector<double> row;
  for (int j = degree_; j >= 0; --j) {
    row.assign(x.size(), 0);
    for (int i = degree_ - j; i >= 0; --i) {
      const double constant = coefficient(i, j);
      for (std::size_t n = 0; n < x.size(); ++n) row[n] = row[n] * x[n] + constant;
    }
    for (std::size_t n = 0; n < x.size(); ++n) field.values[n] = field.values[n] * y[n] + row[n];
  }
  return field;
}

Polynomial paper_polynomial(Random& random) {
  Polynomial polynomial(paper_degree);
  for (int j = 0; j <= polynomial.degree(); ++j) {
    for (int i = 0; i + j <= polynomial.degree(); ++i) polynomial.coefficient(i, j) = random.uniform(-1, 1);
  }
  return polynomial;
}

Polynomial broadband_polynomial(Random& random, int reach) {
  constexpr int wave_count = 3;
  constexpr double largest_wavenumber = pi / 2;
  constexpr double flat_below = 0.2;  // Keeps a very long wave from outweighing the whole set.

  // The phase reaches √2 · reach · π/2 at a corner, where this degree leaves a remainder below 1e-7.
  Polynomial sum(12 + 6 * reach);
  for (int wave = 0; wave < wave_count; ++wave) {
    const double k = largest_wavenumber * std::sqrt(random.uniform(0, 1));  // Uniform over the disc.
    const double direction = random.uniform(0, 2 * pi);
    const double phase = random.uniform(0, 2 * pi);
    const double amplitude = random.uniform(0.5, 1) / std::max(k, flat_below);
    add_wave(sum, amplitude, k * std::cos(direction), k * std::sin(direction), phase);
  }
  return sum;
}

}  // namespace equipde
