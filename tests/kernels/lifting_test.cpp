#include <hwy/targets.h>
#include <omp.h>

#include "tests/kernels/lifting_reference.hpp"

namespace equipde::testing {
namespace {

template <class T>
LiftingArrays<T> run_passes(const LiftingShape& shape, const LiftingArrays<T>& given) {
  LiftingArrays<T> results = unwritten_results<T>(shape);
  cpu::lift<T>(shape, given.input, given.filters, results.output);
  cpu::lift_backward_input<T>(shape, given.output, given.filters, results.input);
  cpu::lift_backward_filters<T>(shape, given.output, given.input, results.filters);
  return results;
}

template <class T>
void expect_definition(const LiftingShape& shape) {
  const auto given = random_arguments<T>(shape);
  expect_lifting_results(shape, given, run_passes(shape, given));
}

constexpr LiftingShape several_tiles_per_slice{3, 2, 71, 45, 8, 5};

TEST(CpuLifting, MatchesTheDefinitionOnEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const LiftingShape& shape : odd_lifting_shapes) {
      expect_definition<float>(shape);
      expect_definition<double>(shape);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  expect_definition<double>(several_tiles_per_slice);
}

TEST(CpuLifting, BitsDoNotDependOnTheThreadCount) {
  const auto given = random_arguments<float>(several_tiles_per_slice);
  const int usual_threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const auto alone = run_passes(several_tiles_per_slice, given);
  omp_set_num_threads(5);
  EXPECT_TRUE(run_passes(several_tiles_per_slice, given) == alone);
  omp_set_num_threads(usual_threads);
}

}  // namespace
}  // namespace equipde::testing
