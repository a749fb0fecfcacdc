#include "solver/operators/classical_stencils.hpp"

#include <stdexcept>
#include <vector>

namespace equipde {
namespace {

template <class Weight>
Stencil tabulate(int radius, Parity parity_x, Parity parity_y, const Weight& weight) {
  std::vector<double> quadrant;
  for (int dy = 0; dy <= radius; ++dy) {
    for (int dx = 0; dx <= radius; ++dx) quadrant.push_back(weight(dx, dy));
  }
  return {radius, parity_x, parity_y, std::move(quadrant)};
}

Stencil isotropic_laplacian(int order) {
  const auto scaled = [](int radius, const std::vector<double>& numerators, double denominator) {
    return tabulate(radius, Parity::even, Parity::even,
                    [&](int dx, int dy) { return numerators[dy * (radius + 1) + dx] / denominator; });
  };
  if (order == 2) return scaled(1, {-20, 4, 4, 1}, 6);
  if (order == 4) return scaled(2, {-252, 52, -1, 52, 16, -2, -1, -2, 0}, 60);
  throw std::invalid_argument("isotropic differences are of order 2 or 4");
}

}  // namespace

Stencils central_differences(int order) {
  // At offset k > 0 the first derivative's weight is (-1)^(k+1) (r!)² / (k (r-k)! (r+k)!), and the second's
  // is 2/k times that.
  const int radius = order / 2;
  std::vector<double> first(radius + 1);
  std::vector<double> second(radius + 1);
  double numerator = -1;
  double denominator = 1;
  for (int k = 1; k <= radius; ++k) {
    numerator *= -(radius - k + 1);
    denominator *= radius + k;
    first[k] = numerator / (k * denominator);
    second[k] = 2 * numerator / (k * k * denominator);
    second[0] -= 2 * second[k];
  }
  const auto xx = [&](int dx, int dy) { return dy == 0 ? second[dx] : 0; };
  constexpr Parity even = Parity::even;
  constexpr Parity odd = Parity::odd;
  return {
      .dx = tabulate(radius, odd, even, [&](int dx, int dy) { return dy == 0 ? first[dx] : 0; }),
      .lap = tabulate(radius, even, even, [&](int dx, int dy) { return xx(dx, dy) + xx(dy, dx); }),
      .p = tabulate(radius, even, even, [&](int dx, int dy) { return xx(dx, dy) - xx(dy, dx); }),
      .q = tabulate(radius, odd, odd, [&](int dx, int dy) { return 2 * first[dx] * first[dy]; }),
  };
}

Stencils isotropic_differences(int order) {
  Stencils stencils = central_differences(order);
  stencils.lap = isotropic_laplacian(order);
  return stencils;
}

}  // namespace equipde
