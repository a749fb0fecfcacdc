#include "models/pinn/random_fields.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

namespace equipde::pinn {

using at::Tensor;

Tensor white_noise(Random& random, at::IntArrayRef shape, at::Device device) {
  const Tensor noise = at::empty(shape, at::kDouble);
  std::generate_n(noise.data_ptr<double>(), noise.numel(), [&] { return random.uniform(-1, 1); });
  return noise.to(device);
}

RandomFields::RandomFields(const System& system, TensorSystem& equations, std::vector<ValueRange> ranges,
                           const Random& random)
    : equations_(equations), ranges_(std::move(ranges)), random_(random) {
  for (int f = 0; f < system.size(); ++f)
    modes_.emplace_back(system, f, ranges_[f].centre(), 1, equations.options());
}

Tensor RandomFields::smooth(int count, double time) {
  constexpr double shortest = 1.5;
  constexpr double longest = 8;
  constexpr double faintest = 0.03;  // Faint fields are how instabilities start.
  const Grid& grid = equations_.grid();
  const at::Device device = equations_.options().device();
  const auto fractions = [&] { return (white_noise(random_, {count, 1, 1}, device) + 1) / 2; };

  std::vector<Tensor> levels;
  std::vector<Tensor> amplitudes;
  for (const ValueRange& range : ranges_) {
    const Tensor low = range.low + 2 * range.amplitude() * fractions().pow(3);
    const Tensor high = range.high - 2 * range.amplitude() * fractions().pow(3);
    levels.push_back(((low + high) / 2).expand({count, grid.y.cells, grid.x.cells}));
    amplitudes.push_back((high - low) / 2 * at::pow(faintest, fractions().pow(4)));
  }
  // A uniform level misses the walls by its five-point Laplacian. Solving (1 / length² - Δ) c = that mends
  // it.
  const Tensor ring = cropped(equations_.extend(at::stack(levels, 1), time), equations_.reach() - 1);
  const Tensor misses = ring.diff(2, -1).slice(-2, 1, -1) + ring.diff(2, -2).slice(-1, 1, -1);

  std::vector<Tensor> fields;
  for (int f = 0; f < std::ssize(ranges_); ++f) {
    const Tensor& eigenvalues = modes_[f].eigenvalues();
    const Tensor area = (shortest * at::pow(longest / shortest, fractions())).square();
    const Tensor spectrum = (area / 2 * (eigenvalues.min() - eigenvalues)).exp();
    const Tensor waves = modes_[f].fields(spectrum * white_noise(random_, spectrum.sizes(), device));
    const Tensor mending =
        modes_[f].fields(modes_[f].amplitudes(misses.select(1, f)) / (eigenvalues + 1 / area));
    fields.push_back(levels[f] + mending + amplitudes[f] * waves / waves.abs().amax({1, 2}, true));
  }
  return kept_positive(at::stack(fields, 1));
}

Tensor RandomFields::near(const Tensor& state, int count) {
  constexpr double most_admixture = 0.3;
  const Grid& grid = equations_.grid();
  const Tensor steepness = ((state - state.roll(1, -1)).abs() + (state - state.roll(1, -2)).abs()).sum(1);
  const Tensor totals = steepness.flatten().cumsum(0);
  const Tensor others = smooth(count, 0);
  std::vector<Tensor> states;
  for (int i = 0; i < count; ++i) {
    const auto cell = (totals < random_.uniform(0, 1) * totals[-1]).sum().item<std::int64_t>();
    const auto around = [&](const Tensor& values, int dimension, std::int64_t middle, int cells) {
      const auto first = std::clamp<std::int64_t>(middle - cells / 2, 0, values.size(dimension) - cells);
      return values.narrow(dimension, first, cells);
    };
    const Tensor rows = around(state[0], -2, cell / state.size(-1), grid.y.cells);
    const Tensor part = around(rows, -1, cell % state.size(-1), grid.x.cells);
    states.push_back(part.lerp(others[i], most_admixture * std::pow(random_.uniform(0, 1), 2)));
  }
  return at::stack(states);
}

Tensor RandomFields::roughened(const Tensor& states, const Tensor& size) {
  const Tensor noise = white_noise(random_, states.sizes(), states.device());
  const Tensor shares = white_noise(random_, size.sizes(), states.device()).square();
  for (int f = 0; f < std::ssize(ranges_); ++f) noise.select(1, f).mul_(ranges_[f].amplitude());
  return kept_positive(states + (shares * size).view({-1, 1, 1, 1}) * noise);
}

Tensor RandomFields::kept_positive(const Tensor& states) const {
  for (int f = 0; f < std::ssize(ranges_); ++f) {
    if (ranges_[f].is_positive) states.select(1, f).abs_();
  }
  return states;
}

}  // namespace equipde::pinn
