#include "kernels/prefilter.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cstdlib>
#include <utility>

namespace equipde {
namespace {

constexpr int product_radius = Prefilter::radius + 1;
constexpr double round_off = 1e-14;

Eigen::VectorXd quadrant_of(const Stencil& stencil) {
  constexpr int side = product_radius + 1;
  return Eigen::VectorXd::NullaryExpr(side * side, [&](Eigen::Index k) {
    return stencil.weight(static_cast<int>(k % side), static_cast<int>(k / side));
  });
}

}  // namespace

const Stencil& Prefilter::laplacian() {
  static const Stencil isotropic(1, Parity::even, Parity::even, {-20.0 / 6, 4.0 / 6, 4.0 / 6, 1.0 / 6});
  return isotropic;
}

double Prefilter::weight(int dx, int dy) const {
  const int larger = std::max(std::abs(dx), std::abs(dy));
  return larger > radius ? 0 : octant_[larger][std::min(std::abs(dx), std::abs(dy))];
}

std::vector<Prefilter> Prefilter::units() {
  std::vector<Prefilter> filters;
  for (int larger = 0; larger <= radius; ++larger) {
    for (int smaller = 0; smaller <= std::min(larger, diagonal - larger); ++smaller)
      filters.emplace_back().octant_[larger][smaller] = 1;
  }
  return filters;
}

Stencil Prefilter::product() const {
  std::vector<double> quadrant;
  for (int dy = 0; dy <= product_radius; ++dy) {
    for (int dx = 0; dx <= product_radius; ++dx) {
      double& sum = quadrant.emplace_back(0);
      for (int j = -1; j <= 1; ++j) {
        for (int i = -1; i <= 1; ++i) sum += laplacian().weight(i, j) * weight(dx - i, dy - j);
      }
    }
  }
  return {product_radius, Parity::even, Parity::even, std::move(quadrant)};
}

std::vector<Stencil> Prefilter::products() {
  std::vector<Stencil> stencils;
  for (const Prefilter& unit : units()) stencils.push_back(unit.product());
  return stencils;
}

std::optional<Prefilter> Prefilter::of(const Stencil& stencil) {
  if (stencil.radius() != product_radius || stencil.parity_x() != Parity::even ||
      stencil.parity_y() != Parity::even)
    return std::nullopt;
  const std::vector<Prefilter> filters = units();
  const Eigen::VectorXd target = quadrant_of(stencil);
  Eigen::MatrixXd basis(target.size(), std::ssize(filters));
  for (int k = 0; k < basis.cols(); ++k) basis.col(k) = quadrant_of(filters[k].product());
  const Eigen::VectorXd shares = basis.householderQr().solve(target);
  if (!((basis * shares - target).norm() <= round_off * target.norm())) return std::nullopt;

  Prefilter filter;
  for (int k = 0; k < basis.cols(); ++k) {
    for (int larger = 0; larger <= radius; ++larger) {
      for (int smaller = 0; smaller <= larger; ++smaller)
        filter.octant_[larger][smaller] += shares[k] * filters[k].octant_[larger][smaller];
    }
  }
  return filter;
}

}  // namespace equipde
