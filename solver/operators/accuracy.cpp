#include "solver/operators/accuracy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace equipde {
namespace {

using std::numbers::pi;

constexpr int field_count = 512;
constexpr int turn_count = 12;

/// amplitude · cos(k · position + phase)
struct Wave {
  double amplitude;
  double wavenumber;
  double direction;
  double phase;
};

using WaveSum = std::array<Wave, 4>;

/// What the stencils give at the origin.
struct Derivatives {
  double x = 0;
  double y = 0;
  double lap = 0;
  double p = 0;
  double q = 0;

  /// grad_sq, grad_hess_grad and hess_sq.
  [[nodiscard]] std::array<double, 3> invariants() const {
    const double grad_sq = x * x + y * y;
    return {grad_sq, (grad_sq * lap + (x * x - y * y) * p) / 2 + x * y * q, (lap * lap + p * p + q * q) / 2};
  }
};

/// `symbols(kx, ky)` gives the five symbols, in the convention of Stencil::symbol.
template <class Symbols>
Derivatives differentiate(const WaveSum& waves, double turn, const Symbols& symbols) {
  Derivatives sum;
  for (const Wave& wave : waves) {
    const Derivatives symbol = symbols(wave.wavenumber * std::cos(wave.direction + turn),
                                       wave.wavenumber * std::sin(wave.direction + turn));
    const double cosine = wave.amplitude * std::cos(wave.phase);
    const double sine = wave.amplitude * std::sin(wave.phase);
    sum.x -= symbol.x * sine;
    sum.y -= symbol.y * sine;
    sum.lap += symbol.lap * cosine;
    sum.p += symbol.p * cosine;
    sum.q -= symbol.q * cosine;
  }
  return sum;
}

Derivatives exact_symbols(double kx, double ky) {
  return {kx, ky, -kx * kx - ky * ky, ky * ky - kx * kx, 2 * kx * ky};
}

/// Draws from the engine's bits, which the standard fixes, so every platform measures the same fields.
WaveSum random_waves(std::mt19937_64& engine, double shortest_wave) {
  const auto uniform = [&] { return std::ldexp(static_cast<double>(engine() >> 11), -53); };
  WaveSum waves{};
  for (Wave& wave : waves) {
    wave = {uniform(), 2 * pi / shortest_wave * uniform(), 2 * pi * uniform(), 2 * pi * uniform()};
  }
  return waves;
}

/// Sums of squares over fields, for one invariant.
class ErrorSums {
 public:
  void add(double exact, const std::array<double, turn_count>& computed) {
    double mean = 0;
    for (const double value : computed) mean += value / turn_count;
    for (const double value : computed) {
      exact_ += exact * exact;
      error_ += (value - exact) * (value - exact);
      spread_ += (value - mean) * (value - mean);
    }
  }

  [[nodiscard]] Accuracy relative() const {
    return {std::sqrt(error_ / exact_), std::sqrt(spread_ / exact_)};
  }

 private:
  double exact_ = 0;
  double error_ = 0;
  double spread_ = 0;
};

}  // namespace

Accuracy laplacian_accuracy(const Stencil& lap, double shortest_wave) {
  constexpr int wavenumber_count = 200;
  constexpr int degrees = 90;
  Accuracy worst;
  for (int ring = 1; ring <= wavenumber_count; ++ring) {
    const double k = 2 * pi / shortest_wave * ring / wavenumber_count;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -least;
    for (int degree = 0; degree <= degrees; ++degree) {
      const double direction = degree * pi / 180;
      const double error = -lap.symbol(k * std::cos(direction), k * std::sin(direction)) / (k * k) - 1;
      least = std::min(least, error);
      greatest = std::max(greatest, error);
    }
    worst = {std::max({worst.error, -least, greatest}), std::max(worst.spread, greatest - least)};
  }
  return worst;
}

NonlinearAccuracy nonlinear_accuracy(const Stencils& stencils, double shortest_wave) {
  const auto symbols = [&](double kx, double ky) {
    return Derivatives{stencils.dx.symbol(kx, ky), stencils.dx.symbol(ky, kx), stencils.lap.symbol(kx, ky),
                       stencils.p.symbol(kx, ky), stencils.q.symbol(kx, ky)};
  };
  std::mt19937_64 engine(0x68656c642d6f7574);  // NOLINT(bugprone-random-generator-seed): the set is fixed.
  std::array<ErrorSums, 3> sums;
  for (int field = 0; field < field_count; ++field) {
    const WaveSum waves = random_waves(engine, shortest_wave);
    std::array<std::array<double, turn_count>, 3> computed{};
    for (int turn = 0; turn < turn_count; ++turn) {
      const auto values = differentiate(waves, pi / 2 * turn / turn_count, symbols).invariants();
      for (std::size_t i = 0; i < sums.size(); ++i) computed[i][turn] = values[i];
    }
    const auto exact = differentiate(waves, 0, exact_symbols).invariants();
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i].add(exact[i], computed[i]);
  }
  return {sums[0].relative(), sums[1].relative(), sums[2].relative()};
}

}  // namespace equipde
