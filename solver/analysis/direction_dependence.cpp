#include "solver/analysis/direction_dependence.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace equipde {
namespace {

using std::numbers::pi;

/// A field that varies by less than this share of its size is uniform but for round-off.
constexpr double least_variation = 1e-12;

Eigen::VectorXd taper(const GridAxis& axis) {
  if (axis.periodic) return Eigen::VectorXd::Ones(axis.cells);
  const Eigen::ArrayXd centres = Eigen::ArrayXd::LinSpaced(axis.cells, 0.5, axis.cells - 0.5);
  return (centres * pi / axis.cells).sin().pow(4);
}

void transform_columns(Eigen::MatrixXcd& values) {
  if (values.rows() == 1) return;
  Eigen::FFT<double> fft;
  Eigen::VectorXcd result(values.rows());
  for (Eigen::Index column = 0; column < values.cols(); ++column) {
    fft.fwd(result.data(), &values(0, column), values.rows());
    values.col(column) = result;
  }
}

/// The sum of the weights at each distance from the centre.
std::map<double, double> ring_weights(const Stencil& stencil) {
  std::map<double, double> rings;
  for (int dy = -stencil.radius(); dy <= stencil.radius(); ++dy) {
    for (int dx = -stencil.radius(); dx <= stencil.radius(); ++dx) {
      if (stencil.weight(dx, dy) != 0) rings[std::sqrt(dx * dx + dy * dy)] += stencil.weight(dx, dy);
    }
  }
  return rings;
}

}  // namespace

PowerSpectrum::PowerSpectrum(const Field& field, const Grid& grid) {
  const Eigen::Map<const Eigen::ArrayXXd> u(field.values.data(), field.nx, field.ny);
  if (u.hasNaN()) return;
  const double range = u.maxCoeff() - u.minCoeff();
  if (range <= least_variation * u.abs().maxCoeff()) return;

  const Eigen::ArrayXXd window = taper(grid.x) * taper(grid.y).transpose();
  const double mean = (window * u).sum() / window.sum();
  Eigen::MatrixXcd amplitudes = (window * (u - mean) / range).cast<std::complex<double>>();
  transform_columns(amplitudes);
  amplitudes.transposeInPlace();
  transform_columns(amplitudes);

  const int folded_nx = field.nx / 2 + 1;
  waves_.resize(static_cast<std::size_t>(folded_nx) * (field.ny / 2 + 1));
  for (int x = 0; x < field.nx; ++x) {
    for (int y = 0; y < field.ny; ++y) {
      const int i = std::min(x, field.nx - x);
      const int j = std::min(y, field.ny - y);
      Wave& wave = waves_[static_cast<std::size_t>(j) * folded_nx + i];
      wave = {2 * pi * i / field.nx, 2 * pi * j / field.ny, wave.power + std::norm(amplitudes(y, x))};
    }
  }
}

double PowerSpectrum::direction_dependence(const Stencil& laplacian) const {
  const std::map<double, double> rings = ring_weights(laplacian);
  double deviation = 0;
  double size = 0;
  for (const Wave& wave : waves_) {
    // The mean of cos(k·d) over the directions of k is the Bessel function J0(|k| |d|).
    const double k = std::hypot(wave.kx, wave.ky);
    double mean_symbol = 0;
    for (const auto& [distance, weight] : rings) mean_symbol += weight * j0(k * distance);
    const double symbol = laplacian.symbol(wave.kx, wave.ky);
    deviation += wave.power * (symbol - mean_symbol) * (symbol - mean_symbol);
    size += wave.power * symbol * symbol;
  }
  return size > 0 ? std::sqrt(deviation / size) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace equipde
