// Whole runs through the CUDA sweeper against the CPU. Built twice: for emulation, and for a real GPU.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/cuda/sweeper.hpp"
#include "solver/case_file.hpp"
#include "solver/invariants.hpp"
#include "solver/simulation.hpp"

namespace equipde {
namespace {

class CudaSimulation : public testing::Test {
  void SetUp() override {
    if (const auto reason = cuda::why_unavailable()) GTEST_SKIP() << *reason;
  }
};

double largest_difference(const Field& a, const Field& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i)
    largest = apply(Op::max, largest, std::abs(a.values[i] - b.values[i]));
  return largest;
}

/// `scale` bounds the fields. Both devices must take the same steps, and differ only by rounding.
void expect_same_run(const std::string& text, double scale) {
  const Case problem = parse_case(text);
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
  for (int unknown = 0; unknown < std::ssize(problem.unknowns); ++unknown) {
    EXPECT_LE(largest_difference(gpu.field(unknown), cpu.field(unknown)), 8 * applications * epsilon * scale);
  }
}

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
    time = { end = 0.03, frames = 2, scheme = "euler" }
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
