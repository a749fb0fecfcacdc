// The three passes of a group convolution, summed term by term, against which its kernels are checked.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "data/base/random.hpp"
#include "kernels/group_convolution.hpp"

namespace equipde::testing {

/// Arguments, where `output` is the output's gradient; or results, where the other two are gradients.
template <class T>
struct ConvolutionArrays {
  std::vector<T> input;
  std::vector<T> weights;
  std::vector<T> output;

  /// Results that nothing has written.
  explicit ConvolutionArrays(const ConvolutionShape& shape, T value = std::numeric_limits<T>::quiet_NaN())
      : input(shape.input_size(), value),
        weights(shape.weights_size(), value),
        output(shape.output_size(), value) {}

  [[nodiscard]] static ConvolutionArrays random(const ConvolutionShape& shape) {
    ConvolutionArrays arrays(shape);
    Random random(1, 0);
    for (auto* array : {&arrays.input, &arrays.weights, &arrays.output}) {
      for (T& value : *array) value = static_cast<T>(random.uniform(-1, 1));
    }
    return arrays;
  }

  bool operator==(const ConvolutionArrays&) const = default;
};

/// Batch, inputs, outputs, orientations, height, width, window, padding, stride and whether it is circular.
inline constexpr std::array small_convolution_shapes{
    ConvolutionShape{1, 1, 1, 2, 1, 1, 1, 0},         ConvolutionShape{3, 2, 3, 3, 4, 5, 3, 1},
    ConvolutionShape{2, 3, 2, 8, 6, 7, 5, 0},         ConvolutionShape{1, 2, 1, 4, 2, 19, 5, 2},
    ConvolutionShape{2, 1, 2, 6, 3, 4, 7, 3},         ConvolutionShape{2, 3, 5, 5, 3, 3, 1, 0},
    ConvolutionShape{2, 2, 3, 8, 6, 7, 5, 2, 2},      ConvolutionShape{2, 1, 2, 3, 8, 10, 3, 0, 3},
    ConvolutionShape{2, 2, 1, 4, 4, 1, 1, 0, 2},      ConvolutionShape{2, 2, 1, 4, 2, 5, 5, 2, 1, true},
    ConvolutionShape{2, 1, 2, 6, 3, 4, 7, 3, 2, true}};

template <class T>
[[nodiscard]] ConvolutionArrays<long double> sum_convolution(const ConvolutionShape& shape,
                                                             const ConvolutionArrays<T>& given) {
  ConvolutionArrays<long double> sums(shape, 0);
  const FilterBasis basis(shape.orientations, shape.window);
  const int n = shape.orientations, window = shape.window, functions = basis.size();
  for (int r = 0; r < n; ++r) {
    const std::vector<double> turned = basis.turned(r);
    for (std::int64_t point = 0; point < shape.points(); ++point) {
      const std::int64_t image = point / shape.output_plane(), cell = point % shape.output_plane();
      for (int term = 0; term < shape.inputs * functions; ++term) {
        const int c = term / functions, b = term % functions;
        const auto for_each_tap = [&](auto visit) {
          for (int tap = 0; tap < window * window; ++tap) {
            auto y = cell / shape.output_width() * shape.stride + tap / window - shape.padding;
            auto x = cell % shape.output_width() * shape.stride + tap % window - shape.padding;
            if (shape.circular) {
              y = (y + shape.height) % shape.height;
              x = (x + shape.width) % shape.width;
            }
            if (y < 0 || y >= shape.height || x < 0 || x >= shape.width) continue;
            visit(turned[b * window * window + tap],
                  (((image * shape.inputs + c) * n + r) * shape.height + y) * shape.width + x);
          }
        };
        double response = 0, response_gradient = 0;
        for_each_tap([&](double factor, std::int64_t at) { response += factor * given.input[at]; });
        for (int target = 0; target < shape.outputs * n; ++target) {
          const int weight = ((target / n * shape.inputs + c) * n + (target + n - r) % n) * functions + b;
          const std::int64_t at = (image * shape.outputs * n + target) * shape.output_plane() + cell;
          sums.output[at] += given.weights[weight] * response;
          sums.weights[weight] += given.output[at] * response;
          response_gradient += double{given.weights[weight]} * given.output[at];
        }
        for_each_tap([&](double factor, std::int64_t at) { sums.input[at] += factor * response_gradient; });
      }
    }
  }
  return sums;
}

/// Rounding errors of sums of a few thousand random terms stay within √terms epsilons of a typical sum.
template <class T>
void expect_convolution_results(const ConvolutionArrays<long double>& expected,
                                const ConvolutionArrays<T>& actual) {
  const auto expect_close = [](const std::vector<long double>& sums, const std::vector<T>& values,
                               const char* name) {
    double squares = 0;
    for (const double sum : sums) squares += sum * sum;
    const double tolerance = 64 * std::numeric_limits<T>::epsilon() * std::sqrt(squares / sums.size());
    for (std::size_t at = 0; at < sums.size(); ++at)
      ASSERT_NEAR(values[at], sums[at], tolerance) << name << at;
  };
  expect_close(expected.output, actual.output, "output ");
  expect_close(expected.input, actual.input, "input ");
  expect_close(expected.weights, actual.weights, "weight ");
}

}  // namespace equipde::testing
