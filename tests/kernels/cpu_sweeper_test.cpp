#include <hwy/targets.h>
#include <omp.h>
#include <sys/prctl.h>

#include <numeric>

#include "kernels/cpu/fusion/vector_code.hpp"
#include "kernels/cpu/sweeper.hpp"
#include "kernels/prefilter.hpp"
#include "tests/kernels/sweeper_conformance.hpp"
#include "tests/support/sample_programs.hpp"

namespace equipde {
namespace {

/// Highway's targets are bits, with the better ones lower.
constexpr std::int64_t every_target = -1;
constexpr std::int64_t avx2_and_below = -HWY_AVX2;

SweeperFactory cpu_sweeper(int threads, std::int64_t targets = every_target) {
  return [=](const SweeperSetup& setup) {
    static const std::int64_t supported = hwy::SupportedTargets();
    hwy::SetSupportedTargetsForTest(supported & targets);
    omp_set_num_threads(threads);
    return cpu::make_sweeper(setup);
  };
}

INSTANTIATE_TEST_SUITE_P(Cpu, SweeperConformance,
                         testing::Values(Backend{"Widest", cpu_sweeper(3), 611, 67},
                                         Backend{"Avx2", cpu_sweeper(2, avx2_and_below), 131, 173},
                                         Backend{"Portable", cpu_sweeper(1, HWY_STATIC_TARGET), 531, 19}),
                         testing::PrintToStringParamName());

/// Some mix of the 9x9 stencils that have a prefilter, scaled so that a step amplifies little.
Stencil factorable_laplacian() {
  std::vector<double> quadrant(25);
  double share = 0.1;
  for (const Stencil& product : Prefilter::products()) {
    for (int k = 0; k < 25; ++k) quadrant[k] += share * product.weight(k % 5, k / 5);
    share *= -0.4;
  }
  return {4, Parity::even, Parity::even, quadrant};
}

TEST(Prefilter, IsFoundOnlyInItsProducts) {
  const auto filter = Prefilter::of(factorable_laplacian());
  ASSERT_TRUE(filter);
  EXPECT_NEAR(filter->weight(0, 0), 0.1, 1e-15);
  EXPECT_NEAR(filter->weight(0, -1), -0.04, 1e-15);
  EXPECT_FALSE(Prefilter::of(samples::smoothing(4)));
}

TEST(CpuSweeper, SpecializedLaplaciansMatchTheReference) {
  const Stencil five_point(1, Parity::even, Parity::even, {-4, 1, 1, 0});
  for (const Stencil& laplacian : {five_point, Prefilter::laplacian(), factorable_laplacian()}) {
    const Program heat = samples::heat(laplacian);
    const auto step = samples::chebyshev(laplacian);
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      for (const Grid& grid :
           {trial_grid(1051, 23), trial_grid(67, 2, true, false), trial_grid(53, 241, false, true)}) {
        SweepTrial trial(grid, precision, laplacian.radius(), 4);
        trial.draw_walls();
        trial.add_levels(1, step.start, {0.2, 0, 0, 0});
        trial.add_levels(3, step.stage, {0.1, 0.1, -0.1, 0.1});
        trial.add_levels(4, heat, {0.1});
        const Outcome outcome = trial.run(cpu_sweeper(2));
        trial.expect_matches_reference(outcome);
        expect_identical(trial.run(cpu_sweeper(1), 3), outcome);
      }
    }
  }
}

/// Arithmetic and shifts on a dozen slots. Operands come from anywhere before, so more values are alive at
/// once than there are registers.
Program tangled_formula(unsigned seed, int slots) {
  std::vector<Op> ops;
  for (int number = 0; number < op_count; ++number) {
    if (const auto op = static_cast<Op>(number); traits_of(op).fuses) ops.push_back(op);
  }
  std::mt19937 random(seed);
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  Program program;
  for (int slot = 0; slot < slots; ++slot) samples::add(program, Input{slot});
  samples::add(program, Uniform{0});
  for (int k = 0; k < 9; ++k) samples::add(program, Shift{0, k % 3 - 1, k / 3 - 1});
  const auto leaves = static_cast<ValueId>(program.code.size());
  for (int k = 0; k < 60; ++k) {
    const Op op = ops[below(ops.size())];
    const ValueId a = below(program.code.size());
    samples::add(program, Pointwise{op, a, is_unary(op) ? a : below(program.code.size())});
  }
  // Each is read on the way up and again on the way down, by comparisons, since one NaN would hide a sum.
  const auto last = static_cast<ValueId>(program.code.size()) - 1;
  ValueId count = 0;
  for (int k = 0; k < 2 * (last - leaves); ++k) {
    const ValueId term = k < last - leaves ? leaves + k : 2 * last - leaves - k;
    const ValueId sign = samples::add(program, Pointwise{Op::less, term, below(leaves)});
    count = samples::add(program, Pointwise{Op::add, count, sign});
  }
  program.outputs = {count, last};
  return program;
}

TEST(CpuSweeper, AssembledFormulasHaveTheBitsOfInterpretedOnes) {
  constexpr int slots = 12;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = tangled_formula(seed, slots);
    SweepTrial trial(trial_grid(37, 7), seed % 2 == 0 ? Precision::f32 : Precision::f64, 1, slots);
    trial.add_levels(1, program, {0.3});
    const Outcome interpreted = trial.run(cpu_sweeper(1, HWY_STATIC_TARGET));
    expect_identical(trial.run(cpu_sweeper(1)), interpreted);
    expect_identical(trial.run(cpu_sweeper(1, avx2_and_below)), interpreted);
  }
}

TEST(CpuSweeper, FormulasRunWhereExecutableMemoryIsDenied) {
  // PR_SET_MDWE and PR_GET_MDWE, from Linux 6.3, which systemd's MemoryDenyWriteExecute uses.
  constexpr int deny = 65;
  constexpr int query = 66;
  if (prctl(query, 0L, 0L, 0L, 0L) < 0) GTEST_SKIP() << "this system cannot deny executable memory";
  const auto run_denied = [] {
    EXPECT_EQ(prctl(deny, 1L, 0L, 0L, 0L), 0);
    const Program program = samples::masked_fluxes();
    SweepTrial trial(trial_grid(37, 7), Precision::f64, reach(program), 2);
    trial.given.assign(3, trial.draw(trial.setup.grid.cell_count()));
    trial.add_levels(2, program, {0.1, 0.5});
    trial.expect_matches_reference(trial.run(cpu_sweeper(1)));
    EXPECT_FALSE(cpu::can_assemble());
    std::_Exit(HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, since the denial is for good.
  EXPECT_EXIT(run_denied(), testing::ExitedWithCode(0), "");
}

TEST(CpuSweeper, RowSumsHaveTheBitsOfOneLongDoubleLoopOnAnyThreads) {
  constexpr int nx = 601;
  SweepTrial trial(trial_grid(nx, 163), Precision::f64, 0);
  std::vector<double>& cells = trial.initial[0];
  for (double& cell : cells) cell *= std::exp(30 * std::abs(cell));
  std::vector<double> expected;
  for (auto row = cells.begin(); row != cells.end(); row += nx)
    expected.push_back(static_cast<double>(std::accumulate(row, row + nx, 0.0L)));
  for (const int threads : {1, 3}) {
    const auto sweeper = cpu_sweeper(threads)(trial.setup);
    const Plane plane = sweeper->make_plane();
    sweeper->write_rows(plane, 0, cells);
    std::vector<double> sums(expected.size());
    sweeper->sum_rows(plane, 0, sums);
    EXPECT_EQ(sums, expected);
  }
}

TEST(CpuSweeper, BitsDependOnNeitherThreadsNorDepth) {
  const auto step = samples::chebyshev(samples::smoothing(4));
  const Program nested = samples::nested_pair();
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    for (const bool periodic : {false, true}) {
      SweepTrial trial(trial_grid(601, 163, periodic, !periodic), precision, 4, 4);
      trial.draw_walls(2);
      trial.add_levels(1, step.start, {0.2, 0, 0, 0});
      trial.add_levels(17, step.stage, {0.5, 0.6, -0.3, 0.1});
      trial.add_levels(5, nested, {0.3, 0.7});
      const Outcome expected = trial.run(cpu_sweeper(1), 1);
      for (const auto& [threads, depth] : {std::pair{1, 0}, {2, 2}, {3, 0}, {4, 11}, {7, 32}}) {
        SCOPED_TRACE(testing::Message() << threads << " threads, depth " << depth);
        expect_identical(trial.run(cpu_sweeper(threads), depth), expected);
      }
    }
  }
}

}  // namespace
}  // namespace equipde
