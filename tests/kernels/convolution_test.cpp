#include <hwy/targets.h>
#include <omp.h>

#include "tests/kernels/convolution_reference.hpp"

namespace equipde::testing {
namespace {

template <class T>
ConvolutionArrays<T> convolve_all(const ConvolutionShape& shape, const ConvolutionArrays<T>& given) {
  ConvolutionArrays<T> results(shape);
  cpu::convolve<T>(shape, given.input, given.weights, results.output);
  cpu::convolve_backward_input<T>(shape, given.output, given.weights, results.input);
  cpu::convolve_backward_weights<T>(shape, given.output, given.input, results.weights);
  return results;
}

template <class T>
void expect_sums_on_every_instruction_set(const ConvolutionShape& shape) {
  SCOPED_TRACE(::testing::Message() << "C" << shape.orientations << ", window " << shape.window);
  const auto given = ConvolutionArrays<T>::random(shape);
  const auto expected = sum_convolution(shape, given);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    // Scratch memory is kept between calls, and what is left in it must not matter.
    convolve_all(shape, ConvolutionArrays<T>(shape));
    expect_convolution_results(expected, convolve_all(shape, given));
  }
  hwy::SetSupportedTargetsForTest(0);
}

constexpr ConvolutionShape several_bands_and_chunks{3, 9, 10, 4, 15, 21, 5, 2};
constexpr ConvolutionShape strided_bands_and_chunks{2, 9, 2, 4, 62, 51, 5, 2, 2, true};

TEST(CpuConvolution, MatchesItsSumsOnEveryInstructionSet) {
  std::vector shapes(small_convolution_shapes.begin(), small_convolution_shapes.end());
  shapes.insert(shapes.end(), {several_bands_and_chunks,
                               strided_bands_and_chunks,
                               {9, 1, 5, 3, 19, 40, 3, 1, 2},
                               {3, 1, 1, 4, 47, 40, 3, 1, 1, true},
                               {1, 2, 2, 16, 9, 110, 3, 0},
                               {5, 90, 2, 2, 7, 9, 1, 0},
                               {1, 1, 1, 7, 3, 5, widest_window, 15}});
  for (const ConvolutionShape& shape : shapes) {
    expect_sums_on_every_instruction_set<float>(shape);
    expect_sums_on_every_instruction_set<double>(shape);
  }
}

TEST(CpuConvolution, BitsDoNotDependOnTheThreadCount) {
  const int usual_threads = omp_get_max_threads();
  for (const ConvolutionShape& shape : {several_bands_and_chunks, strided_bands_and_chunks}) {
    const auto given = ConvolutionArrays<float>::random(shape);
    omp_set_num_threads(1);
    const auto alone = convolve_all(shape, given);
    omp_set_num_threads(5);
    EXPECT_TRUE(convolve_all(shape, given) == alone) << "stride " << shape.stride;
  }
  omp_set_num_threads(usual_threads);
}

}  // namespace
}  // namespace equipde::testing
