#include "kernels/stencil.hpp"

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace equipde {
namespace {

double mirror_sign(Parity parity, int offset) { return parity == Parity::odd && offset < 0 ? -1 : 1; }

/// The symbol of X_span.
double difference_symbol(Parity parity, int span, double k) {
  if (span == 0) return 1;
  return parity == Parity::odd ? 2 * std::sin(k * span) : -4 * std::pow(std::sin(k * span / 2), 2);
}

}  // namespace

Stencil::Stencil(int radius, Parity parity_x, Parity parity_y, std::vector<double> quadrant)
    : radius_(radius), parity_x_(parity_x), parity_y_(parity_y), quadrant_(std::move(quadrant)) {
  if (radius < 1 || radius > max_radius || std::ssize(quadrant_) != (radius + 1) * (radius + 1)) {
    throw std::invalid_argument("a stencil needs a radius from 1 to 6 and (radius + 1)^2 weights");
  }
}

double Stencil::weight(int dx, int dy) const {
  if (std::abs(dx) > radius_ || std::abs(dy) > radius_) return 0;
  return mirror_sign(parity_x_, dx) * mirror_sign(parity_y_, dy) *
         quadrant_[std::abs(dy) * (radius_ + 1) + std::abs(dx)];
}

double Stencil::difference_weight(int i, int j) const {
  if (i == 0 && j == 0) return 0;
  double sum = weight(i, j);
  for (int offset = 1; offset <= radius_; ++offset) {
    if (i == 0) sum += weight(offset, j) + weight(-offset, j);
    if (j == 0) sum += weight(i, offset) + weight(i, -offset);
  }
  return sum;
}

bool Stencil::is_cross() const {
  for (int dy = 1; dy <= radius_; ++dy) {
    for (int dx = 1; dx <= radius_; ++dx) {
      if (weight(dx, dy) != 0) return false;
    }
  }
  return true;
}

double Stencil::symbol(double kx, double ky) const {
  double sum = 0;
  for (int j = 0; j <= radius_; ++j) {
    const double along_y = difference_symbol(parity_y_, j, ky);
    for (int i = 0; i <= radius_; ++i) {
      sum += difference_weight(i, j) * difference_symbol(parity_x_, i, kx) * along_y;
    }
  }
  return sum;
}

Stencil Stencil::transposed() const {
  std::vector<double> quadrant;
  for (int dy = 0; dy <= radius_; ++dy) {
    for (int dx = 0; dx <= radius_; ++dx) quadrant.push_back(weight(dy, dx));
  }
  return {radius_, parity_y_, parity_x_, std::move(quadrant)};
}

}  // namespace equipde
