// Built twice: against the emulated runtime, and against the real one.
#include "tests/kernels/device_copy.hpp"
#include "tests/kernels/lifting_reference.hpp"

namespace equipde::testing {
namespace {

template <class T>
void expect_definition(const LiftingShape& shape) {
  const auto given = random_arguments<T>(shape);
  auto results = unwritten_results<T>(shape);
  const DeviceCopy input(given.input), filters(given.filters), output_gradient(given.output);
  const DeviceCopy input_gradient(results.input), filters_gradient(results.filters), output(results.output);
  const DeviceCopy workspace(std::vector<T>(cuda::lifting_workspace_size(shape), results.input.front()));
  cuda::lift<T>(shape, input.span(), filters.span(), output.span(), nullptr);
  cuda::lift_backward_input<T>(shape, output_gradient.span(), filters.span(), input_gradient.span(), nullptr);
  cuda::lift_backward_filters<T>(shape, output_gradient.span(), input.span(), filters_gradient.span(),
                                 workspace.span(), nullptr);
  output.download(results.output);
  input_gradient.download(results.input);
  filters_gradient.download(results.filters);
  expect_lifting_results(shape, given, results);
}

using GpuLifting = NeedsGpu;

TEST_F(GpuLifting, MatchesTheDefinitionInSinglePrecision) {
  for (const LiftingShape& shape : odd_lifting_shapes) expect_definition<float>(shape);
}

TEST_F(GpuLifting, MatchesTheDefinitionInDoublePrecision) {
  for (const LiftingShape& shape : odd_lifting_shapes) expect_definition<double>(shape);
}

}  // namespace
}  // namespace equipde::testing
