#include "models/pinn/step.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <numbers>

#include "models/pinn/random_fields.hpp"
#include "solver/case_file.hpp"
#include "solver/simulation.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;
using Overrides = std::vector<std::string>;

constexpr std::string_view heat = R"toml(
grid = { x = [0, 1.2], y = [0, 1], cells = [12, 10] }
time = { end = 0.5, dt = 0.025 }
[fields.u]
equation = "u_t = lap(u)"
initial = "2 + sin(7*x + 3*y^2)"
)toml";

const Overrides mixed_walls{"fields.u.boundary.left.value=1 + y",
                            "fields.u.boundary.right.gradient=-5*(u - y)",
                            "fields.u.boundary.bottom.gradient=x", "fields.u.boundary.top.gradient=-0.1*u^4"};

Overrides operator+(Overrides first, const Overrides& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

double largest(const Tensor& values) { return values.abs().max().item<double>(); }

/// A case's step, with large random weights in float64.
struct Untrained {
  explicit Untrained(const Overrides& overrides, at::Device device = at::kCPU)
      : problem(parse_case(heat, "case.toml", overrides)),
        system(problem),
        design(design_for(problem, system)),
        network(make_network(system, design, 1)),
        step(system, design, *network, device),
        state(initial_state(system).to(device)) {
    network->to(device, at::kDouble);
    Random random(2, 0);
    for (const Tensor& weights : network->parameters())
      weights.detach().copy_(0.3 * white_noise(random, weights.sizes(), device));
  }

  Case problem;
  System system;
  Design design;
  std::shared_ptr<Network> network;
  Step step;
  Tensor state;
};

TEST(PinnEquations, EveryOperationIsTheKernels) {
  for (int index = 0; index < op_count; ++index) {
    for (const auto& [a, b] : {std::pair{0.3, 0.7}, {0.7, -2.0}, {-0.4, -0.4}, {0.0, 3.0}}) {
      const auto op = static_cast<Op>(index);
      const double expected = apply(op, a, b);
      const Tensor result =
          apply_to_tensors(op, at::scalar_tensor(a, at::kDouble), at::scalar_tensor(b, at::kDouble));
      EXPECT_TRUE(result.allclose(at::scalar_tensor(expected, at::kDouble), 1e-14, 0, /*equal_nan=*/true))
          << index;
    }
  }
}

TEST(PinnEquations, RatesAreThoseOfTheSolversEulerStep) {
  constexpr double dt = 1e-8;
  const std::vector<Overrides> cases{
      mixed_walls,
      mixed_walls + Overrides{"fields.u.equation=u_t = div_grad(1 + 9*(x > 0.5), u) + exp(x*y)*cos(t)"},
      mixed_walls +
          Overrides{"grid.cells=[3,2]", "grid.x=[0,1.5]", "fields.u.equation=u_t = -0.01*lap(lap(u) + x^2)"},
      {"grid.periodic=['x']", "fields.u.boundary.all.gradient=-u*x", "fields.v.initial=x*y",
       "fields.v.equation=v_t = grad_cross(u, v) + hess_sq(u) - grad_hess_grad(v)"}};
  for (const Overrides& overrides : cases) {
    const Case problem =
        parse_case(heat, "case.toml", overrides + Overrides{"time.scheme=euler", "time.dt=1e-8"});
    Simulation solver(problem, Device::cpu);
    solver.advance_to(dt);
    const System system(problem);
    TensorSystem equations(system, solver.used_operator().stencils, at::kCPU);
    const Tensor state = initial_state(system);
    const Tensor rates = equations.rates(equations.extend(state, 0), 0);
    for (int f = 0; f < system.size(); ++f) {
      const Tensor expected = (to_tensor(std::array{solver.field(f)})[0][0] - state[0][f]) / dt;
      EXPECT_LT(largest(rates[0][f] - expected), 1e-7 * largest(expected)) << overrides.back();
    }
  }
}

TEST(PinnModes, ContinueAsWavesPastTheWalls) {
  const Untrained pinn({"fields.u.boundary.left.value=3", "grid.periodic=['y']"});
  constexpr int margin = 30;
  const Modes modes(pinn.system, 0, 0, margin, at::kDouble);
  const Tensor x = at::arange(-margin, 12 + margin, at::kDouble) + 0.5;
  const Tensor y = at::arange(-margin, 10 + margin, at::kDouble).unsqueeze(1);
  const Tensor wave = (x * 2.5 * std::numbers::pi / 12).sin() * (y * 4 * std::numbers::pi / 10 + 1).cos();
  EXPECT_LT(largest(modes.continued(cropped(wave, margin)) - wave), 1e-10);
}

TEST(PinnFields, AreSmoothUpToTheWalls) {
  Untrained pinn(
      {"grid.cells=[36,30]", "time.dt=0.003", "fields.u.initial=0", "fields.u.boundary.all.value=100"});
  RandomFields fields(pinn.system, pinn.step.equations(), pinn.design.ranges(), Random(0, 0));
  const Tensor middle = fields.smooth(32, 0).slice(2, 5, 25);
  // The parabola through three cells meets the wall at its value, which the levels miss by about 50.
  const Tensor on_wall = (15 * middle.select(3, 0) - 10 * middle.select(3, 1) + 3 * middle.select(3, 2)) / 8;
  EXPECT_LT((on_wall - 100).abs().mean().item<double>(), 2);
  EXPECT_GT(middle.select(3, 18).std().item<double>(), 10);
}

TEST(PinnDesign, FindsWhatTheCaseHas) {
  const auto is_conserved = [](const Overrides& overrides) {
    return Untrained(overrides).design.unknowns[0].is_conserved;
  };
  EXPECT_TRUE(is_conserved({}));
  EXPECT_TRUE(is_conserved(
      {"fields.u.equation=u_t = div_grad(1 + x/9, u) + x*t", "fields.u.boundary.top.gradient=2"}));
  EXPECT_FALSE(is_conserved({"fields.u.boundary.top.value=2"}));
  EXPECT_FALSE(is_conserved({"fields.u.equation=u_t = lap(u) - 1e-3*u"}));

  const auto network = [](const std::string& term) {
    return Untrained({"fields.u.equation=u_t = lap(u) + " + term}).design.network;
  };
  EXPECT_EQ(network("grad_sq(u) + x"), PinnOptions::Network::group);
  EXPECT_EQ(network("grad_dot(u, x)"), PinnOptions::Network::plain);

  const ValueRange phases =
      Untrained({"fields.u.equation=u_t = lap(u) + 20*(u - u^3)", "fields.u.initial=0.1*cos(4*x)"})
          .design.ranges()[0];
  EXPECT_NEAR(phases.low, -1.2, 0.01);
  EXPECT_NEAR(phases.high, 1.2, 0.01);
  const ValueRange kelvin =
      Untrained({"fields.u.initial=300", "fields.u.boundary.top.gradient=400 - u"}).design.ranges()[0];
  EXPECT_NEAR(kelvin.low, 290, 1e-9);
  EXPECT_NEAR(kelvin.high, 410, 1e-9);
}

TEST(PinnStep, HardConstraintsHoldForAnyWeights) {
  const Overrides heated{"fields.u.equation=u_t = lap(u) + 3*t^2", "fields.u.boundary.left.gradient=0.6",
                         "fields.u.positive=true"};
  Untrained hard(heated);
  const Step::Outcome outcome = hard.step(hard.state, 1);
  const double gained = std::pow(1.025, 3) - 1 + 0.025 * 0.6 / 1.2;
  EXPECT_NEAR((outcome.next - hard.state).mean().item<double>(), gained, 1e-11);
  EXPECT_EQ(outcome.next.min().item<double>(), 0);
  for (const Tensor& violation : outcome.violations) EXPECT_LT(largest(violation), 1e-13);
  EXPECT_EQ(outcome.penalty.item<double>(), 0);

  for (std::size_t i = 0; i < constraint_names.size(); ++i) {
    Untrained soft(heated + Overrides{std::string("pinn.") + constraint_names[i] + "=penalty"});
    const Step::Outcome missed = soft.step(soft.state, 1);
    for (std::size_t j = 0; j < constraint_names.size(); ++j)
      EXPECT_EQ(largest(missed.violations[j]) > 1e-9, i == j)
          << constraint_names[i] << ", " << constraint_names[j];
    EXPECT_GT(missed.penalty.item<double>(), 0);
  }
}

TEST(PinnStep, SteadyStatesStayAndLinearEquationsScale) {
  Untrained bar({"fields.u.initial=300 + 10*x", "fields.u.boundary.left.value=300",
                 "fields.u.boundary.right.value=312"});
  EXPECT_LT(largest(bar.step(bar.state, 0).next - bar.state), 1e-7);

  Untrained material({"fields.u.equation=u_t = div_grad(1 + x, u)"});
  const Tensor next = material.step(material.state, 0).next;
  EXPECT_LT(largest(material.step(1e3 * material.state, 0).next / 1e3 - next), 1e-10 * largest(next));
}

TEST(PinnStep, TurnsWithTheCase) {
  // at::rot90 takes (x, y) to (y, 1.2 - x), and so the left wall to the top.
  const Overrides upright{"fields.u.equation=u_t = lap(u) + x*u - u^2", "fields.u.boundary.left.value=2"};
  const Overrides turned{"fields.u.equation=u_t = lap(u) + (1.2 - y)*u - u^2",
                         "fields.u.boundary.top.value=2", "grid.cells=[10,12]", "grid.x=[0,1]",
                         "grid.y=[0,1.2]"};
  for (const std::string kind : {"group", "symmetrized", "plain"}) {
    Untrained first(upright + Overrides{"pinn.network=" + kind});
    const Untrained second(turned);
    Step turned_step(second.system, first.design, *first.network, at::kCPU);
    const Tensor expected = first.step(first.state, 0).next.rot90(1, {2, 3});
    const double error =
        largest(turned_step(first.state.rot90(1, {2, 3}), 0).next - expected) / largest(expected);
    EXPECT_EQ(error < 1e-12, kind != "plain") << kind << ": " << error;
  }
}

TEST(PinnStep, RolloutsKeepMirrorsAndSignsOnlyWhereTheEquationDoes) {
  const Overrides phases{"fields.u.equation=u_t = lap(u) + u - u^3", "fields.u.initial=sin(7*x + 3*y^2)"};
  Untrained odd(phases);
  const at::NoGradGuard no_gradients;
  const Tensor next = odd.step(odd.state, 0).next;
  EXPECT_LT(largest(odd.step(-odd.state.flip(-1), 0).next + next.flip(-1)), 1e-12 * largest(next));
  EXPECT_FALSE(Untrained(phases + Overrides{"fields.u.boundary.top.value=0.1"}).design.averages_signs);
  EXPECT_FALSE(
      Untrained({"fields.u.equation=u_t = lap(u) + 1e-3*grad_cross(u, lap(u))"}).design.averages_mirrors);
}

TEST(PinnStep, GpuGivesTheCpusStep) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  const Overrides overrides = mixed_walls + Overrides{"pinn.walls=penalty"};
  Untrained host(overrides);
  Untrained device(overrides, at::kCUDA);
  const Tensor expected = host.step(host.state, 0).next;
  EXPECT_LT(largest(device.step(device.state, 0).next.cpu() - expected), 1e-10 * largest(expected));
}

}  // namespace
}  // namespace equipde::pinn
