// Generated kernels compile for an H100. This needs the toolkit, but no GPU or driver.
#include <gmock/gmock.h>

#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/sweep_source.hpp"
#include "tests/support/assembler_report.hpp"
#include "tests/support/sample_programs.hpp"
#include "tests/support/sweep_trial.hpp"

namespace equipde::cuda {
namespace {

using testing::HasSubstr;

std::string assembler_report(const Program& program, Precision precision, int cells,
                             std::span<const Ghosts> walls = {}) {
  const BufferPlan plan = plan_buffers(program);
  const SweeperSetup setup{trial_grid(cells, cells), precision, plan.reach};
  const Tiling tiling = choose_tiling(setup, plan.needs(), h100, {});
  const Compiled compiled = compile(sweep_source(program, plan, precision, tiling.shape, walls), 90);
  EXPECT_THAT(compiled.code, testing::StartsWith("\177ELF"));
  EXPECT_THAT(compiled.log, testing::Not(HasSubstr("warning")));
  return compiled.log;
}

constexpr const char* all_in_registers = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";

TEST(Nvrtc, HeatKernelsFitTwoBlocksInTheRegisterFileWithoutSpills) {
  for (const Stencil& stencil : {samples::five_point(), samples::smoothing(4)}) {
    for (const Program& program : {samples::heat(stencil), samples::chebyshev(stencil).stage}) {
      for (const Precision precision : {Precision::f32, Precision::f64}) {
        const std::string report = assembler_report(program, precision, 8192);
        EXPECT_THAT(report, HasSubstr(all_in_registers));
        EXPECT_LE(2 * registers_of(report, {.warps = 8}), registers_per_multiprocessor) << report;
      }
    }
  }
}

TEST(Nvrtc, OtherKindsOfProgramCompileWithoutSpills) {
  const auto step = samples::chebyshev(samples::smoothing(4));
  for (const Program& program : {samples::nonlinear(), samples::nested_pair(), step.start, step.finish}) {
    EXPECT_THAT(assembler_report(program, Precision::f32, 8192), HasSubstr(" 0 bytes spill stores"));
    EXPECT_THAT(assembler_report(program, Precision::f64, 17), HasSubstr(" 0 bytes spill stores"));
  }
}

TEST(Nvrtc, MasksNoiseAndResponsesCompileWithoutSpills) {
  const Program response = samples::response(4);
  std::array<Ghosts, 1> walls;
  walls[0].walls.fill({.response = &response});
  for (const Program& program : {samples::masked_fluxes(), samples::noisy()}) {
    EXPECT_THAT(assembler_report(program, Precision::f64, 2048, walls), HasSubstr(" 0 bytes spill stores"));
  }
}

TEST(Nvrtc, CurvesCompileWithoutSpills) {
  const Program response = samples::tabulated_response(1);
  std::array<Ghosts, 1> walls;
  walls[0].walls.fill({.response = &response});
  for (const Precision precision : {Precision::f32, Precision::f64})
    EXPECT_THAT(assembler_report(samples::tabulated_heat(), precision, 2048, walls),
                HasSubstr(" 0 bytes spill stores"));
}

// Its planes take more than the 4 KB to which kernel parameters were once limited.
TEST(Nvrtc, ThreeHundredSlotsCompile) {
  Program program = samples::heat(samples::smoothing(4));
  program.outputs.resize(300);
  EXPECT_THAT(assembler_report(program, Precision::f64, 2048), HasSubstr("entry function 'sweep'"));
}

TEST(Nvrtc, ANewerArchitectureGetsPtxAndAnOlderOneIsRefused) {
  EXPECT_THAT(compile("extern \"C\" __global__ void sweep() {}", 990).code, HasSubstr(".entry sweep"));
  EXPECT_THAT(compiler_problem(35), testing::Optional(HasSubstr("sm_35")));
  EXPECT_EQ(compiler_problem(90), std::nullopt);
}

TEST(Nvrtc, EveryPointwiseOperationCompiles) {
  Program program{.code = {Input{0}}, .outputs = {0}};
  for (ValueId last = 0; last < op_count; ++last) {
    program.outputs[0] = samples::add(program, Pointwise{static_cast<Op>(last), last, last});
  }
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    EXPECT_THAT(assembler_report(program, precision, 5), HasSubstr("entry function 'sweep' for 'sm_90'"));
  }
}

TEST(Nvrtc, RowSumsCompileWithoutSpills) {
  for (const Precision precision : {Precision::f32, Precision::f64})
    EXPECT_THAT(compile(row_sums_source(precision), 90).log, HasSubstr(all_in_registers));
}

TEST(Nvrtc, AnErrorCarriesTheCompilersLog) {
  EXPECT_THAT([] { return compile("int broken = missing;", 90); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("missing")));
}

}  // namespace
}  // namespace equipde::cuda
