#include "models/networks/samples.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/base/polynomial.hpp"

namespace equipde {

using at::Tensor;
using std::numbers::pi;

SampleSource::SampleSource(int side, int reach, at::Device device)
    : side_(side), reach_(reach), points_(at::arange(side, at::device(device).dtype(at::kDouble))) {
  const auto [size, h, angle] = paper_patch;
  const Tensor x = (at::arange(size, points_.options()).unsqueeze(1) - (size - 1) / 2.0) * h;
  const Tensor n = at::arange(paper_degree + 1, points_.options());
  powers_ = at::stack({x.pow(n), h * n * x.pow((n - 1).relu()), h * h * n * (n - 1) * x.pow((n - 2).relu())});
}

Tensor SampleSource::inner(const Tensor& fields) const {
  return fields.slice(-1, reach_, side_ - reach_).slice(-2, reach_, side_ - reach_);
}

PolynomialSamples SampleSource::polynomials(int count, Random& random) const {
  std::vector<double> coefficients;
  std::vector<double> corners;
  for (int sample = 0; sample < count; ++sample) {
    std::ranges::copy(paper_polynomial(random).coefficients(), std::back_inserter(coefficients));
    for (int axis = 0; axis < 2; ++axis) {
      corners.push_back(std::floor(random.uniform(0, paper_patch.size - side_ + 1)));
    }
  }
  const Tensor matrices = at::tensor(coefficients, points_.options()).view({count, paper_degree + 1, -1});
  const Tensor places = (at::tensor(corners, points_.options()).view({count, 2, 1}) + points_).to(at::kLong);
  const Tensor powers = powers_.index_select(1, places.flatten()).unflatten(1, places.sizes());
  const auto derivative = [&](int along_x, int along_y) {
    return powers[along_y].select(1, 1).bmm(matrices).bmm(powers[along_x].select(1, 0).mT());
  };
  const Tensor x = inner(derivative(1, 0)), y = inner(derivative(0, 1));
  const Tensor xx = inner(derivative(2, 0)), xy = inner(derivative(1, 1)), yy = inner(derivative(0, 2));
  const Tensor invariants = at::stack(
      {x * x + y * y, xx + yy, x * x * xx + 2 * x * y * xy + y * y * yy, xx * xx + 2 * xy * xy + yy * yy}, 1);
  return {derivative(0, 0).unsqueeze(1).to(at::kFloat), invariants.to(at::kFloat)};
}

WaveSamples SampleSource::waves(int count, Random& random) const {
  constexpr double smallest_wavenumber = 0.2;  // The polynomials cover longer waves.
  constexpr double five_point_radius = 8;
  std::vector<double> numbers;
  std::vector<double> cells;
  for (int sample = 0; sample < count; ++sample) {
    const double share = std::pow(random.uniform(0, 1), 2);  // Long waves last longest, so they matter most.
    const double k = std::lerp(smallest_wavenumber, std::numbers::sqrt2 * pi, share);
    const double direction = random.uniform(0, 2 * pi);
    const double kx = std::clamp(k * std::cos(direction), -pi, pi);
    const double ky = std::clamp(k * std::sin(direction), -pi, pi);
    numbers.insert(numbers.end(), {kx, ky, random.uniform(0, 2 * pi), 4 - 2 * std::cos(kx) - 2 * std::cos(ky),
                                   std::min(kx * kx + ky * ky, five_point_radius)});
    const double roughness = random.uniform(0, 0.3);
    std::generate_n(std::back_inserter(cells), side_ * side_,
                    [&] { return random.uniform(-roughness, roughness); });
  }
  const auto columns = at::tensor(numbers, points_.options()).view({count, -1, 1, 1}).unbind(1);
  const Tensor &kx = columns[0], &ky = columns[1], &phase = columns[2];
  const Tensor &five_point = columns[3], &exact = columns[4];
  const Tensor wave = (kx * points_ + ky * points_.unsqueeze(1) + phase).cos() / five_point;
  const Tensor slow = (-five_point * inner(wave)).to(at::kFloat),
               fast = (-exact * inner(wave)).to(at::kFloat);
  const Tensor noise = at::tensor(cells, points_.options()).view_as(wave);
  return {at::cat({wave + noise, -noise}).unsqueeze(1).to(at::kFloat), slow.minimum(fast),
          slow.maximum(fast)};
}

}  // namespace equipde
