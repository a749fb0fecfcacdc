// Built twice: against the emulated runtime, and against the real one.
#include <memory>

#include "kernels/cuda/launch.hpp"
#include "tests/kernels/lifting_reference.hpp"

namespace equipde::testing {
namespace {

template <class T>
class DeviceCopy {
 public:
  explicit DeviceCopy(const std::vector<T>& values) : size_(values.size()) {
    void* memory = nullptr;
    cuda::check(cudaMalloc(&memory, size_ * sizeof(T)), "allocate");
    memory_.reset(memory);
    cuda::check(cudaMemcpy(memory, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice), "upload");
  }

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(memory_.get()), size_}; }

  void download(std::vector<T>& values) const {
    cuda::check(cudaMemcpy(values.data(), memory_.get(), size_ * sizeof(T), cudaMemcpyDeviceToHost),
                "download");
  }

 private:
  std::size_t size_;
  std::unique_ptr<void, decltype(&cudaFree)> memory_{nullptr, cudaFree};
};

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

class GpuLifting : public ::testing::Test {
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
  }
};

TEST_F(GpuLifting, MatchesTheDefinitionInSinglePrecision) {
  for (const LiftingShape& shape : odd_lifting_shapes) expect_definition<float>(shape);
}

TEST_F(GpuLifting, MatchesTheDefinitionInDoublePrecision) {
  for (const LiftingShape& shape : odd_lifting_shapes) expect_definition<double>(shape);
}

}  // namespace
}  // namespace equipde::testing
