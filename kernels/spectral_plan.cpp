#include "kernels/spectral_plan.hpp"

#include <complex>
#include <map>
#include <mutex>
#include <numbers>

#include "kernels/filter_basis.hpp"

namespace equipde {
namespace {

using Complex = std::complex<double>;

/// The frequencies of C_N, and where their products lie.
struct Circle {
  int size;

  [[nodiscard]] int wrap(int steps) const { return (steps % size + size) % size; }
  [[nodiscard]] Complex phase(int steps) const {
    return std::polar(1.0, 2 * std::numbers::pi * wrap(steps) / size);
  }
  [[nodiscard]] bool is_real(int frequency) const { return wrap(2 * frequency) == 0; }
  [[nodiscard]] static int first_product(int frequency) { return std::max(0, 3 * frequency - 2); }
};

Route route_of(const Circle& circle, int functions, int frequency, int function) {
  const int harmonic = harmonic_of(function);
  // On a real plane, the response to cos - i sin is only the conjugate of that to cos + i sin.
  if (harmonic < 0 && circle.is_real(frequency)) return {};
  const int target = circle.wrap(frequency - harmonic);
  const bool conjugate = circle.is_real(target) ? harmonic < 0 : 2 * target > circle.size;
  const int partner = function + (harmonic > 0) - (harmonic < 0);
  const int row = Circle::first_product(std::min(target, circle.size - target)) * functions +
                  (conjugate ? partner : function);
  const int sign = conjugate ? -1 : 1;
  if (circle.is_real(target)) return {row, harmonic == 0 ? -1 : row + 1, -1, sign};
  return {row, row + functions, row + 2 * functions, sign};
}

template <class T>
std::vector<T> weight_map_of(const Circle& circle, int functions, int products, bool transposed) {
  const int n = circle.size;
  std::vector<T> map(static_cast<std::size_t>(functions) * products * 2 * n);
  for (int function = 0; function < functions; ++function) {
    const int harmonic = harmonic_of(function);
    for (int source = 0; source < (harmonic == 0 ? n : 2 * n); ++source) {
      // Weights w_cos and w_sin give the filter Re[(w_cos - i w_sin)(cos + i sin)]. Transposing turns it by
      // half a turn, and from the input's orientation to the output's.
      Complex weight = source < n ? Complex(1, 0) : Complex(0, -1);
      if (transposed) weight *= circle.phase(std::abs(harmonic) * source) * (harmonic % 2 == 0 ? 1.0 : -1.0);
      for (int frequency = 0; 2 * frequency <= n; ++frequency) {
        const Complex phase = circle.phase((transposed ? 1 : -1) * frequency * source);
        T* entry = &map[(function * products + Circle::first_product(frequency)) * 2 * n + source];
        if (circle.is_real(frequency)) {
          *entry = phase.real() * (harmonic < 0 ? -weight.imag() : weight.real());
          continue;
        }
        const Complex value =
            phase * (harmonic < 0 ? std::conj(weight) : weight) / (harmonic == 0 ? 1.0 : 2.0);
        entry[0] = value.real();
        entry[2 * n] = value.imag();
        entry[4 * n] = value.real() + value.imag();
      }
    }
  }
  return map;
}

}  // namespace

template <class T>
SpectralPlan<T>::SpectralPlan(int orientations, int window)
    : orientations(orientations),
      window(window),
      functions(ring_functions(window / 2)),
      frequencies(orientations / 2 + 1),
      products(orientations + (orientations - 1) / 2),
      analysis(orientations * orientations),
      synthesis(orientations * products) {
  const Circle circle{orientations};
  const std::vector<double> values = FilterBasis(orientations, window).turned(0);
  basis.assign(values.begin(), values.end());
  for (int frequency = 0; frequency < frequencies; ++frequency) {
    for (int step = 0; step < orientations; ++step) {
      const Complex phase = circle.phase(frequency * step);
      T* plane = &analysis[std::max(0, 2 * frequency - 1) * orientations + step];
      T* product = &synthesis[step * products + Circle::first_product(frequency)];
      plane[0] = phase.real();
      product[0] = phase.real() / orientations;
      if (circle.is_real(frequency)) continue;
      plane[orientations] = -phase.imag();
      // The complex product is (first - second) + i (third - first - second).
      product[0] = 2 * (phase.imag() + phase.real()) / orientations;
      product[1] = 2 * (phase.imag() - phase.real()) / orientations;
      product[2] = -2 * phase.imag() / orientations;
    }
    for (int function = 0; function < functions; ++function) {
      routes.push_back(route_of(circle, functions, frequency, function));
    }
  }
  weight_map = weight_map_of<T>(circle, functions, products, /*transposed=*/false);
  transposed_weight_map = weight_map_of<T>(circle, functions, products, /*transposed=*/true);
}

template <class T>
const SpectralPlan<T>& SpectralPlan<T>::shared(int orientations, int window) {
  static std::mutex mutex;
  static std::map<std::pair<int, int>, SpectralPlan> plans;
  const std::scoped_lock lock(mutex);
  return plans.try_emplace({orientations, window}, orientations, window).first->second;
}

template struct SpectralPlan<float>;
template struct SpectralPlan<double>;

}  // namespace equipde
