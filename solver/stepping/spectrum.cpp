#include "solver/stepping/spectrum.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "solver/equations/stiffness.hpp"

namespace equipde {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Convection and radiation add a mode on the wall that is stiffer than any inside, by less than this factor.
/// It is stiffer still where a cell lies in two corners at once.
double wall_response_allowance(const Grid& grid) {
  return std::min(grid.x.cells, grid.y.cells) == 1 ? 1.6 : 1.2;
}

/// The spectral radius of a matrix without negative entries, from above, as |M^n|^(1/n) for n = 2^24. Unlike
/// a row sum it does not depend on the unknowns' units: a wave's is its frequency, and not the square of
/// that.
double perron_root(Matrix matrix) {
  if (!matrix.allFinite()) return INFINITY;
  if (matrix.isUpperTriangular(0) || matrix.isLowerTriangular(0)) return matrix.diagonal().maxCoeff();
  double logarithm = 0;
  for (int squarings = 0; squarings <= 24; ++squarings) {
    const double norm = matrix.rowwise().sum().maxCoeff();
    if (norm == 0) return 0;
    logarithm += std::ldexp(std::log(norm), -squarings);
    matrix /= norm;
    matrix = matrix * matrix;
  }
  return std::exp(logarithm);
}

/// A wave that passes between two unknowns is damped by either of them; transport only by its own.
double least_damping(const Matrix& couplings, const Matrix& waves) {
  const Eigen::VectorXd own = couplings.diagonal() - waves.diagonal();
  double least = INFINITY;
  for (int f = 0; f < own.size(); ++f) {
    bool has_partner = false;
    for (int g = 0; g < own.size(); ++g) {
      if (waves(f, g) == 0 || waves(g, f) == 0) continue;
      least = std::min(least, std::max(own[f], own[g]));
      has_partner = true;
    }
    if (!has_partner && waves.row(f).any() && waves.col(f).any()) least = std::min(least, own[f]);
  }
  return least;
}

}  // namespace

SpectrumGauge::SpectrumGauge(const Engine& engine, const StencilOperator& op, bool leapfrog)
    : size_(engine.system.size()), couplings_(size_ * size_), waves_(size_ * size_) {
  const System& system = engine.system;
  std::vector<std::map<int, Coupling>> rows;
  bool diffuses = false;
  bool exchanges_waves = false;
  for (int f = 0; f < size_; ++f) {
    rows.push_back(couplings(system.without_noise(system.equations[f].rate.value), op.certificate,
                             engine.setup.grid.spacing));
    for (const auto& [g, coupling] : rows.back())
      (g == f ? diffuses : exchanges_waves) |= coupling.is_spatial;
    exchanges_waves |= system.equations[f].derivative_of.has_value();
  }
  // What reactions add to diffusion oscillates alike at all wavelengths, so error control resolves it.
  const bool counts_exchange = exchanges_waves || !diffuses;
  const double allowance =
      system.has_walls_that_depend(on_slots) ? wall_response_allowance(engine.setup.grid) : 1;
  for (int f = 0; f < size_; ++f) {
    for (const auto& [g, coupling] : rows[f]) {
      const int at = f * size_ + g;
      couplings_[at] = entry(coupling.whole, coupling.is_spatial ? allowance : 1);
      if (g == f) {
        waves_[at] = entry(coupling.transport, 1);
      } else if (counts_exchange && !(leapfrog && is_position(system, f))) {
        waves_[at] = couplings_[at];
      }
    }
  }
  if (watched_.empty()) constant_ = measure({});
}

SpectrumGauge::Entry SpectrumGauge::entry(Expr bound, double factor) {
  if (const auto constant = bound.constant()) return {factor * *constant};
  const auto index = static_cast<int>(std::ranges::find(watched_, bound) - watched_.begin());
  if (index == std::ssize(watched_)) watched_.push_back(bound);
  return {factor, index};
}

Spectrum SpectrumGauge::read(std::span<const Extent> extents) const {
  return constant_ ? *constant_ : measure(extents);
}

Spectrum SpectrumGauge::measure(std::span<const Extent> extents) const {
  const auto matrix_of = [&](const std::vector<Entry>& entries) {
    Matrix matrix(size_, size_);
    std::ranges::transform(entries, matrix.data(), [&](const Entry& entry) {
      return entry.watched ? entry.factor * extents[*entry.watched].high : entry.factor;
    });
    return matrix;
  };
  const Matrix couplings = matrix_of(couplings_);
  const Matrix waves = matrix_of(waves_);
  return {perron_root(couplings),
          perron_root(waves),
          least_damping(couplings, waves),
          {couplings.data(), couplings.data() + couplings.size()}};
}

int Spectrum::stiffest_unknown() const {
  const auto size = [](double coupling) { return std::isnan(coupling) ? INFINITY : coupling; };
  const auto unknowns = std::lround(std::sqrt(couplings.size()));
  return static_cast<int>((std::ranges::max_element(couplings, {}, size) - couplings.begin()) / unknowns);
}

bool is_position(const System& system, int unknown) {
  const auto derivative = [&](int of) {
    return std::ranges::find(system.equations, of, &Equation::derivative_of);
  };
  const auto velocity = derivative(unknown);
  return !system.equations[unknown].derivative_of && velocity != system.equations.end() &&
         derivative(static_cast<int>(velocity - system.equations.begin())) == system.equations.end();
}

}  // namespace equipde
