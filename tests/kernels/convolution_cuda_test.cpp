// Built twice: against the emulated runtime, and against the real one.
#include <optional>

#include "kernels/cuda/group_convolution.hpp"
#include "tests/kernels/convolution_reference.hpp"
#include "tests/kernels/device_copy.hpp"

namespace equipde::testing {
namespace {

/// Stands in for cuBLAS.
template <class T>
void multiply_on_host(const cuda::BatchedProduct& product, const DeviceCopy<T>& workspace) {
  std::vector<T> values(workspace.span().size());
  workspace.download(values);
  const auto [batch, rows, depth, columns, left, right, result, transposed, add] = product;
  for (std::int64_t at = 0; at < batch * rows * columns; ++at) {
    const T* row = &values[left + at / columns * depth];
    const T* column =
        &values[right + at / columns / rows * depth * columns + at % columns * (transposed ? depth : 1)];
    double sum = add ? values[result + at] : 0;
    for (std::int64_t k = 0; k < depth; ++k) sum += row[k] * column[k * (transposed ? 1 : columns)];
    values[result + at] = sum;
  }
  cuda::check(
      cudaMemcpy(workspace.span().data(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice),
      "upload");
}

template <class T>
void expect_sums(const ConvolutionShape& shape, std::int64_t tile_responses) {
  SCOPED_TRACE(::testing::Message() << "C" << shape.orientations << ", window " << shape.window);
  const auto given = ConvolutionArrays<T>::random(shape);
  ConvolutionArrays<T> results(shape);
  const DeviceCopy tables(cuda::convolution_tables<T>(shape.orientations, shape.window));
  std::optional<DeviceCopy<T>> workspace;
  const cuda::ConvolutionContext<T> context{
      .tables = tables.span().data(),
      .allocate_workspace =
          [&](std::int64_t size) {
            return workspace.emplace(std::vector(size, std::numeric_limits<T>::quiet_NaN())).span().data();
          },
      .multiply = [&](const cuda::BatchedProduct& product) { multiply_on_host(product, *workspace); },
      .tile_responses = tile_responses};
  const auto run = [&](auto pass, const std::vector<T>& first, const std::vector<T>& second,
                       std::vector<T>& result) {
    const DeviceCopy left(first), right(second), written(result);
    pass(shape, left.span(), right.span(), written.span(), context);
    written.download(result);
  };
  run(cuda::convolve<T>, given.input, given.weights, results.output);
  run(cuda::convolve_backward_input<T>, given.output, given.weights, results.input);
  run(cuda::convolve_backward_weights<T>, given.output, given.input, results.weights);
  expect_convolution_results(sum_convolution(shape, given), results);
}

using GpuConvolution = NeedsGpu;

TEST_F(GpuConvolution, MatchesItsSumsInBothPrecisions) {
  for (const ConvolutionShape& shape : small_convolution_shapes) {
    expect_sums<float>(shape, 1 << 20);
    expect_sums<double>(shape, 1 << 20);
  }
}

TEST_F(GpuConvolution, MatchesItsSumsAcrossTilesAndSlices) {
  expect_sums<double>({3, 1, 2, 3, 19, 21, 3, 1}, 15000);  // Two tiles of two slices, which end inside rows.
  expect_sums<float>({3, 1, 1, 4, 9, 10, 5, 0}, 1);
  expect_sums<float>({2, 1, 1, 2, 11, 12, 3, 1, 2, true}, 1);
}

}  // namespace
}  // namespace equipde::testing
