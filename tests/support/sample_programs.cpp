#include "tests/support/sample_programs.hpp"

#include <cmath>
#include <random>
#include <utility>
#include <vector>

namespace equipde::samples {
namespace {

Stencil normalized(int radius, Parity parity_x, Parity parity_y, std::vector<double> quadrant) {
  quadrant[0] = 0;
  const Stencil off_centre(radius, parity_x, parity_y, quadrant);
  double sum = 0;
  double size = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      sum += off_centre.weight(dx, dy);
      size += std::abs(off_centre.weight(dx, dy));
    }
  }
  if (parity_x == Parity::even && parity_y == Parity::even) quadrant[0] = -sum;
  size += std::abs(quadrant[0]);
  for (double& weight : quadrant) weight /= size;
  return {radius, parity_x, parity_y, std::move(quadrant)};
}

}  // namespace

Stencil random_stencil(int radius, Parity parity_x, Parity parity_y, Footprint footprint) {
  std::mt19937 random(4 * radius + 2 * static_cast<int>(parity_x) + static_cast<int>(parity_y));
  std::vector<double> quadrant;
  for (int dy = 0; dy <= radius; ++dy) {
    for (int dx = 0; dx <= radius; ++dx) {
      const bool is_zero = (dx == 0 && parity_x == Parity::odd) || (dy == 0 && parity_y == Parity::odd) ||
                           (dx > 0 && dy > 0 && footprint == Footprint::cross);
      quadrant.push_back(is_zero ? 0 : std::uniform_real_distribution(-1.0, 1.0)(random));
    }
  }
  return normalized(radius, parity_x, parity_y, std::move(quadrant));
}

Stencil five_point() { return {1, Parity::even, Parity::even, {-4, 1, 1, 0}}; }

Stencil smoothing(int radius) {
  std::vector<double> quadrant;
  for (int dy = 0; dy <= radius; ++dy) {
    for (int dx = 0; dx <= radius; ++dx) quadrant.push_back(1.0 / (1 + dx + 2 * dy));
  }
  return normalized(radius, Parity::even, Parity::even, std::move(quadrant));
}

ValueId add(Program& program, Instruction instruction) {
  program.code.push_back(std::move(instruction));
  return static_cast<ValueId>(program.code.size()) - 1;
}

ValueId add_derivative(Program& program, const Stencil& stencil, ValueId source, ScalarId scalar,
                       std::optional<ValueId> base) {
  program.stencils.push_back(stencil);
  const int index = static_cast<int>(program.stencils.size()) - 1;
  return add(program, Combine{.base = base, .derivative = Combine::Derivative{index, source, scalar}});
}

Program heat(const Stencil& stencil) {
  Program program;
  const ValueId u = add(program, Input{0});
  program.outputs = {add_derivative(program, stencil, u, 0, u)};
  return program;
}

Program nested_pair() {
  Program program;
  const ValueId u = add(program, Input{0});
  const ValueId v = add(program, Input{1});
  const ValueId x = add(program, Coordinate{Axis::x});
  const ValueId y = add(program, Coordinate{Axis::y});
  const ValueId bounded = add(program, Pointwise{Op::sin, v, v});
  const ValueId forced =
      add(program, Pointwise{Op::add, bounded, add(program, Pointwise{Op::multiply, x, y})});
  const ValueId potential = add_derivative(program, smoothing(2), u, 1, forced);
  const ValueId slope = add_derivative(program, random_stencil(1, Parity::odd, Parity::even), potential, 1);
  const ValueId next_u = add_derivative(program, smoothing(1), slope, 0, u);
  const ValueId spread = add_derivative(program, smoothing(3), v, 0, v);
  add(program, Pointwise{Op::exp, u, u});  // Nothing uses this.
  program.outputs = {next_u, add(program, Combine{.base = spread, .terms = {{potential, 0, true}}})};
  return program;
}

Program nonlinear() {
  Program program;
  const auto times = [&](ValueId a, ValueId b) { return add(program, Pointwise{Op::multiply, a, b}); };
  const auto plus = [&](ValueId a, ValueId b) { return add(program, Pointwise{Op::add, a, b}); };
  const ValueId u = add(program, Input{0});
  const Stencil dx = random_stencil(4, Parity::odd, Parity::even);
  const ValueId ux = add_derivative(program, dx, u, 1);
  const ValueId uy = add_derivative(program, dx.transposed(), u, 1);
  const ValueId lap = add_derivative(program, smoothing(4), u, 1);
  const ValueId p = add_derivative(program, random_stencil(4, Parity::even, Parity::even), u, 1);
  const ValueId q = add_derivative(program, random_stencil(4, Parity::odd, Parity::odd), u, 1);
  const ValueId grad_sq = plus(times(ux, ux), times(uy, uy));
  const ValueId along = plus(times(grad_sq, lap), plus(times(p, times(ux, ux)), times(q, times(ux, uy))));
  const ValueId ratio = add(program, Pointwise{Op::divide, along, plus(grad_sq, add(program, Uniform{1}))});
  program.outputs = {add(program, Combine{.base = u, .terms = {{lap, 0}, {ratio, 0}}})};
  return program;
}

Program tangled(unsigned seed) {
  constexpr int slots = 5;
  std::mt19937 random(seed);
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  Program program{
      .code = {Input{0}, Input{1}, Input{2}, Input{3}, Input{4}, Coordinate{Axis::y}, Uniform{1}}};
  std::vector<ValueId> extended{0, 1, 5, 6};  // Known past the walls, so they may feed a stencil.
  const auto pick = [&](bool must_extend) {
    return must_extend ? extended[below(extended.size())] : below(program.code.size());
  };
  const ValueId first_computed = static_cast<ValueId>(program.code.size());
  for (int i = 0; i < 8; ++i) {
    const bool extends = i < 4;
    const ValueId a = pick(extends);
    const ValueId b = pick(extends);
    const int kind = below(3);
    if (kind == 0) add(program, Pointwise{Op::max, a, b});
    if (kind == 1) add(program, Combine{.base = a, .terms = {{b, 1, true}}});
    if (kind == 2) {
      const Stencil stencil =
          random_stencil(1 + below(2), Parity::even, i % 2 == 0 ? Parity::even : Parity::odd);
      add_derivative(program, stencil, pick(true), 0, a);
    }
    if (extends) extended.push_back(first_computed + i);
  }
  for (int slot = 0; slot < slots; ++slot) {
    program.outputs.emplace_back(slot < 2 || below(3) == 0 ? first_computed + below(8) : below(slots));
  }
  program.watched = {pick(false)};
  return program;
}

Program masked_fluxes() {
  Program program;
  const auto both = [&](Op op, ValueId a, ValueId b) { return add(program, Pointwise{op, a, b}); };
  const ValueId u = add(program, Input{0});
  const ValueId v = add(program, Input{1});
  const ValueId level_set = add(program, Given{0});
  const ValueId inside = both(Op::less, both(Op::negate, level_set, level_set), add(program, Uniform{1}));
  const ValueId material = add(program, Given{2});
  const ValueId k = both(Op::exp, material, material);
  ValueId next = add(program, Combine{.base = u, .terms = {{v, 0}}});
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const auto beside = [&](ValueId value) { return add(program, Shift{value, dx, dy}); };
      const ValueId other = beside(k);
      const ValueId face = both(Op::divide, both(Op::multiply, k, other), both(Op::add, k, other));
      const ValueId open = both(Op::multiply, inside, beside(inside));
      const ValueId flux =
          both(Op::multiply, both(Op::multiply, face, open), both(Op::subtract, beside(u), u));
      next = add(program, Combine{.base = next, .terms = {{flux, 0}}});
    }
  }
  program.outputs = {next, add(program, Combine{.base = v, .terms = {{u, 0, true}}})};
  program.watched = {next, material};
  return program;
}

Program noisy() {
  Program program;
  const ValueId u = add(program, Input{0});
  const ValueId kick = add(program, RandomFraction{0});
  const ValueId conserved = add_derivative(program, smoothing(2), add(program, RandomFraction{3}), 1, u);
  const ValueId graded = add_derivative(program, smoothing(3), add(program, Given{1}), 1, conserved);
  const ValueId far = add(program, Shift{add(program, Shift{u, 1, -1}), 1, 0});
  const ValueId beside = add(program, Shift{add(program, Given{0}), -1, 1});
  program.outputs = {add(program, Combine{.base = graded, .terms = {{kick, 0}, {far, 0}, {beside, 0}}}), kick,
                     add(program, Given{1})};
  return program;
}

Program response(int rounds) {
  Program program{
      .code = {Input{0}, Coordinate{Axis::x}, Coordinate{Axis::y}, Uniform{0}, Uniform{1}, Uniform{2}}};
  const auto both = [&](Op op, ValueId a, ValueId b) { return add(program, Pointwise{op, a, b}); };
  const ValueId place = both(Op::add, both(Op::multiply, 1, 3), both(Op::multiply, 2, 4));
  const ValueId scale = both(Op::multiply, both(Op::multiply, 5, 5), both(Op::multiply, 3, 4));
  ValueId value = place;
  for (int round = 0; round < rounds; ++round) {
    const ValueId angle = both(Op::add, both(Op::subtract, 0, both(Op::multiply, value, 5)), place);
    value = both(Op::multiply, scale, both(Op::sin, angle, angle));
  }
  program.outputs = {value};
  return program;
}

std::shared_ptr<const Curve> sine_curve(int points, int crowding, double height) {
  std::vector<double> knots;
  std::vector<double> values;
  for (int i = 0; i < points; ++i) {
    knots.push_back(std::pow((2.0 * i + 1) / points - 1, crowding));
    values.push_back(height * std::sin(2 * knots.back()));
  }
  return std::make_shared<const Curve>(std::move(knots), std::move(values));
}

Program tabulated_heat() {
  Program program{.code = {Input{0}, Lookup{0, 0}}, .curves = {sine_curve(40, 3)}};
  program.outputs = {add_derivative(program, smoothing(2), 1, 0, 0)};
  return program;
}

Program tabulated_response(double height) {
  return {.code = {Input{0}, Uniform{0}, Lookup{0, 0}, Pointwise{Op::multiply, 1, 2},
                   Pointwise{Op::multiply, 3, 0}},
          .outputs = {4},
          .curves = {sine_curve(9, 1, height)}};
}

Chebyshev chebyshev(const Stencil& stencil) {
  // Values 0 to 3 are the slots.
  const Program inputs{.code = {Input{0}, Input{1}, Input{2}, Input{3}}};
  Chebyshev step{inputs, inputs, inputs};

  step.start.outputs = {add(step.start, Combine{.base = 0, .terms = {{3, 0}}}), 0, 0, 3};

  step.stage.stencils = {stencil};
  const Combine next{2, Combine::Derivative{0, 0, 0}, {{0, 1, true}, {1, 2, true}, {3, 3}}};
  step.stage.outputs = {add(step.stage, next), 0, 2, 3};

  const ValueId rate = add_derivative(step.finish, stencil, 0, 0);
  const ValueId error = add(step.finish, Combine{.terms = {{0, 1}, {2, 2}, {rate, 3}}});
  step.finish.outputs = {0, std::nullopt, std::nullopt, rate};
  step.finish.watched = {error, 0};
  return step;
}

}  // namespace equipde::samples
