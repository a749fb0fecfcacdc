#include "kernels/filter_basis.hpp"

#include <cmath>
#include <complex>
#include <numbers>

namespace equipde {

FilterBasis::FilterBasis(int orientations, int window) : orientations_(orientations), window_(window) {
  const int area = window * window;
  values_.resize(orientations == 1 ? area * area : area);
  if (orientations == 1) {
    for (int cell = 0; cell < area; ++cell) values_[cell * area + cell] = 1;
    return;
  }
  values_[area / 2] = 1;
  for (int function = 1, ring = 0; function < size(); ++function) {
    if (harmonic_of(function) == 0) ++ring;
    if (harmonic_of(function) >= 0) add_ring(ring, harmonic_of(function));
  }
}

void FilterBasis::add_ring(int ring, int harmonic) {
  const int radius = window_ / 2;
  const double width = ring == radius ? 0.4 : 0.6;  // The window must not cut the last ring off.
  std::vector<std::complex<double>> values;
  std::complex<double> moments;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      const double distance = std::hypot(x, y);
      const double height = distance == 0 ? 0 : std::exp(-0.5 * std::pow((distance - ring) / width, 2));
      const std::complex phase = std::polar(1.0, harmonic * std::atan2(y, x));
      values.push_back(height * phase);
      moments += height * std::pow(distance, harmonic) *
                 std::complex(phase.real() * phase.real(), phase.imag() * phase.imag());
    }
  }
  // The grid samples cos 2φ and sin 2φ unequally. Balancing their responses to x² - y² and 2xy makes the pair
  // turn exactly, by any angle, on quadratics.
  double squares = 0;
  for (std::complex<double>& value : values) {
    if (harmonic > 0) value.imag(value.imag() * moments.real() / moments.imag());
    squares += std::norm(value);
  }
  const double scale = std::sqrt((harmonic > 0 ? 2 : 1) / squares);
  for (const std::complex<double>& value : values) values_.push_back(scale * value.real());
  if (harmonic == 0) return;
  for (const std::complex<double>& value : values) values_.push_back(scale * value.imag());
}

std::vector<double> FilterBasis::turned(int orientation) const {
  const int area = window_ * window_;
  std::vector<double> values = values_;
  if (orientation == 0) return values;
  for (int function = 0; function < size(); ++function) {
    if (harmonic_of(function) <= 0) continue;
    const int steps = harmonic_of(function) * orientation % orientations_;
    const std::complex phase = std::polar(1.0, -2 * std::numbers::pi * steps / orientations_);
    for (int cell = function * area; cell < (function + 1) * area; ++cell) {
      const std::complex value = phase * std::complex(values[cell], values[cell + area]);
      values[cell] = value.real();
      values[cell + area] = value.imag();
    }
  }
  return values;
}

}  // namespace equipde
