// Whole runs through the CUDA sweeper against the CPU. Built twice: for emulation, and for a real GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <numbers>

#include "data/error.hpp"
#include "kernels/cuda/sweeper.hpp"
#include "solver/case_file.hpp"
#include "solver/invariants.hpp"
#include "solver/simulation.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde {
namespace {

class CudaSimulation : public ::testing::Test {
  void SetUp() override {
    if (const auto reason = cuda::why_unavailable()) GTEST_SKIP() << *reason;
  }
};

using SlowCudaSimulation = CudaSimulation;

/// Cells outside a mask are NaN, and must be so in both.
double largest_difference(const Field& a, const Field& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    if (std::isnan(a.values[i]) && std::isnan(b.values[i])) continue;
    largest = apply(Op::max, largest, std::abs(a.values[i] - b.values[i]));
  }
  return largest;
}

/// `scale` bounds the fields. Both devices must take the same steps, and differ only by rounding.
void expect_same_run(const Case& problem, double scale) {
  Simulation cpu(problem, Device::cpu);
  Simulation gpu(problem, Device::cuda);
  ASSERT_EQ(gpu.device(), Device::cuda);
  for (const double time : problem.time.frames) {
    cpu.advance_to(time);
    gpu.advance_to(time);
  }
  const auto applications = cpu.statistics().operator_applications;
  EXPECT_GT(applications, 10);
  EXPECT_EQ(gpu.statistics().operator_applications, applications);
  EXPECT_EQ(gpu.statistics().monotone_steps, cpu.statistics().monotone_steps);
  const double epsilon = problem.precision == Precision::f32 ? std::numeric_limits<float>::epsilon()
                                                             : std::numeric_limits<double>::epsilon();
  const double tolerance = 8 * applications * epsilon * scale;
  for (int unknown = 0; unknown < std::ssize(problem.unknowns); ++unknown) {
    EXPECT_LE(largest_difference(gpu.field(unknown), cpu.field(unknown)), tolerance);
  }
  const double area = problem.grid.cell_count() * std::pow(problem.grid.spacing, 2);
  for (int index = 0; index < std::ssize(problem.integrals); ++index) {
    EXPECT_NEAR(gpu.integral(index), cpu.integral(index), tolerance * area);
  }
}

void expect_same_run(const std::string& text, double scale) { expect_same_run(parse_case(text), scale); }

TEST_F(CudaSimulation, HotEdgePlateUnderErrorControl) {
  expect_same_run(R"toml(
    grid = { x = [-0.5, 0.5], y = [-0.5, 0.5], cells = [13, 13] }
    time = { end = 0.02, frames = 2, tolerance = 1e-3 }
    [fields.u]
    equation = "u_t = lap(u)"
    initial = 0
    boundary = { top = { value = 100 }, all = { value = 0 } }
  )toml",
                  100);
}

TEST_F(CudaSimulation, EulerInSinglePrecisionWithWallsThatChange) {
  expect_same_run(R"toml(
    grid = { x = [0, 14.1], y = [0, 1.9], cells = [141, 19], periodic = ["x"] }
    time = { end = 0.03, frames = 2, scheme = "euler", dt = 0.0015 }
    solver = { precision = "f32" }
    [fields.u]
    equation = "u_t = lap(u)"
    initial = "sin(2 * pi * x / 14.1) * y / 2"
    boundary = { top = { value = "cos(x + 50 * t)" }, bottom = { gradient = "t" } }
  )toml",
                  1);
}

TEST_F(CudaSimulation, CoupledNonlinearEquations) {
  expect_same_run(R"toml(
    grid = { x = [0, 11], y = [0, 7], cells = [11, 7] }
    time = { end = 0.1, frames = 1, scheme = "euler", dt = 0.005 }
    [fields.c]
    equation = "c_t = lap(c^3 - c - lap(c)) + v / 10"
    initial = "cos(x) * sin(y) / 2"
    [fields.v]
    equation = "v_t = lap(v) + grad_sq(c) - hess_sq(v) / 10 + sin(x * t)"
    initial = "x * y / 77"
  )toml",
                  1);
}

TEST_F(CudaSimulation, ConvectionAndRadiation) {
  expect_same_run(R"toml(
    grid = { x = [0, 1.3], y = [0, 0.7], cells = [13, 7] }
    time = { end = 0.03, frames = 2, scheme = "euler", dt = 0.0015 }
    [fields.u]
    equation = "u_t = lap(u)"
    initial = "500 + 100 * x"
    [fields.u.boundary]
    left = { value = 500 }
    right = { gradient = "-5 * (1 + y) * (u - 300 - 100 * t)" }
    top = { gradient = "-1e-8 * (u^4 - 300^4)" }
  )toml",
                  700);
}

TEST_F(CudaSimulation, MaskWithAConvectiveEdgeAndAHeldRegion) {
  expect_same_run(R"toml(
    grid = { x = [-1, 1], y = [-1, 1], cells = [15, 15], domain = "x^2 + y^2 > 0.2" }
    time = { end = 0.05, frames = 1, scheme = "euler" }
    integrals = { heat = "u" }
    [fields.u]
    equation = "u_t = lap(u)"
    initial = "x * y"
    hold = [{ where = "x > 0.7", value = 1 }]
    boundary = { edge = { gradient = "-2 * (u - 0.5)" }, left = { value = 0 } }
  )toml",
                  1);
}

TEST_F(CudaSimulation, FluxesAndFlowsInABodyOfRevolution) {
  expect_same_run(R"toml(
    grid = { x = [0, 1.3], y = [0, 0.7], cells = [13, 7], geometry = "axisymmetric", domain = "x + y < 1.63" }
    time = { end = 0.01, frames = 1, scheme = "euler" }
    flows = { lost = { field = "u", through = "edge" } }
    [fields.u]
    equation = "u_t = div((1 + x) * grad(u))"
    initial = "x * y"
    boundary = { edge = { flux = "-2 * u" }, top = [{ where = "x < 0.4", value = 1 }, { flux = "t - u" }] }
  )toml",
                  1);
}

TEST_F(CudaSimulation, ConductivityWithAJumpFromAFile) {
  const testing::TemporaryFolder folder;
  std::ofstream(folder / "k.csv") << "1,1,1,50,50\n1,1,1,50,50\n1,2,1,50,40\n";
  std::ofstream(folder / "case.toml") << R"toml(
    grid = { x = [0, 5], y = [0, 3], cells = [5, 3] }
    time = { end = 0.2, frames = 1, scheme = "euler" }
    parameters = { k = { file = "k.csv" } }
    [fields.u]
    equation = "u_t = div_grad(k, u)"
    initial = "y / 3"
    boundary = { left = { value = 1 }, right = { value = 0 } }
  )toml";
  expect_same_run(read_case(folder / "case.toml"), 1);
}

TEST_F(CudaSimulation, NoiseIsTheSameOnEitherDevice) {
  expect_same_run(R"toml(
    grid = { x = [0, 9], y = [0, 6], cells = [9, 6], periodic = ["x"] }
    time = { end = 1, frames = 1, dt = 0.05 }
    solver = { seed = 7 }
    [fields.u]
    equation = "u_t = lap(u) + noise()"
    initial = 0
  )toml",
                  2);
}

TEST_F(CudaSimulation, DampedWave) {
  expect_same_run(R"toml(
    grid = { x = [0, 11], y = [0, 9], cells = [11, 9] }
    time = { end = 2, frames = 1, tolerance = 1e-3 }
    [fields.u]
    equation = "u_tt + 0.1 * u_t = lap(u)"
    initial = "exp(-((x - 5)^2 + (y - 4)^2) / 4)"
    boundary = { left = { value = 0 } }
  )toml",
                  1);
}

TEST_F(CudaSimulation, TablesIntegralsTensorsAndADefinitionWithWalls) {
  expect_same_run(R"toml(
    grid = { x = [0, 9], y = [0, 7], cells = [9, 7] }
    time = { end = 0.3, frames = 1, scheme = "euler", dt = 0.02 }
    tables = { k = [[0, 0.5], [0.4, 1], [2, 1.2]] }
    [fields.u]
    equation = "u_t = div([[k(u), 0.2], [0.2, 1]]*grad(u) - u*[0.3, 0]) + lap(mu) - (x > 4)*sqrt(x - 4)*integral(u)/63"
    initial = "x * y / 63"
    boundary = { top = { gradient = "-k(u) * integral(u) / 63" } }
    [fields.mu]
    equation = "mu = u^2 / 2"
    boundary = { left = { value = "k(t)" } }
  )toml",
                  1);
}

TEST_F(SlowCudaSimulation, EverythingAtOnceUnderErrorControl) {
  expect_same_run(R"toml(
    grid = { x = [0, 14.1], y = [0, 3.5], cells = [141, 35], domain = "(x - 6)^2 + (y - 2)^2 > 1" }
    time = { end = 0.02, frames = 1, tolerance = 1e-3 }
    parameters = { k = "1 + 9 * (x > 9)" }
    [fields.u]
    equation = "u_t = div_grad(k, u) + exp(-(x - 2 - 10 * t)^2)"
    initial = "1 + sin(x) / 2"
    boundary = { edge = { value = 1 }, top = { gradient = "1 - u^4" }, left = { gradient = "2 * (1 - u)" } }
  )toml",
                  2);
}

TEST_F(SlowCudaSimulation, TwentyFieldsUnderErrorControl) {
  constexpr int count = 20;
  std::string text = R"toml(
    grid = { x = [0, 9], y = [0, 5], cells = [9, 5] }
    time = { end = 1, frames = 1, tolerance = 1e-3 }
  )toml";
  for (int field = 0; field < count; ++field) {
    text +=
        fmt::format("fields.u{0} = {{ equation = 'u{0}_t = lap(u{0}) - u{1}', initial = 'cos(x + {0})' }}\n",
                    field, (field + 1) % count);
  }
  expect_same_run(text, 3);
}

TEST_F(CudaSimulation, CaseLargerThanTheGpuStaysOnTheCpu) {
  constexpr double petabyte = 1e15;
  EXPECT_EQ(choose_device(Device::automatic, 1e6, 1e6), Device::cuda);
  EXPECT_EQ(choose_device(Device::automatic, 1e6, petabyte), Device::cpu);
  EXPECT_THAT([] { return choose_device(Device::cuda, 0, petabyte); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("GB free; use --device cpu")));
}

TEST_F(CudaSimulation, LaplacianOfSineOnALargeOffsetMatchesTheCpu) {
  const InvariantOptions periodic{.spacing = 2 * std::numbers::pi / 24, .periodic = true};
  Field field(24, 5);
  for (int i = 0; i < std::ssize(field.values); ++i)
    field.values[i] = 300 + std::sin(i % 24 * periodic.spacing);
  const Operator op = load_operator("learned");
  for (const auto& [precision, epsilon] :
       {std::pair<Precision, double>{Precision::f32, std::numeric_limits<float>::epsilon()},
        {Precision::f64, std::numeric_limits<double>::epsilon()}}) {
    const auto lap_on = [&](Device device) {
      InvariantOptions options = periodic;
      options.precision = precision;
      options.device = device;
      return invariants(field, op, options)[2];
    };
    const double one_rounding = 301 * epsilon * op.certificate.lap_radius / std::pow(periodic.spacing, 2);
    EXPECT_LE(largest_difference(lap_on(Device::cuda), lap_on(Device::cpu)), one_rounding);
  }
}

}  // namespace
}  // namespace equipde
