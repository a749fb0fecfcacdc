// Lifting's definition summed literally, and the odd shapes on which every backend is held against it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "data/base/random.hpp"
#include "kernels/lifting.hpp"

namespace equipde::testing {

/// As batch, channels, height, width, filters, window, stride.
inline const std::vector<LiftingShape> odd_lifting_shapes{
    {1, 1, 1, 1, 1, 1},        // The least there is.
    {67, 1, 9, 9, 16, 9},      // One point per image, as in training.
    {2, 3, 11, 23, 9, 5},      // Tails in every direction.
    {3, 11, 5, 7, 35, 1},      // Pointwise, with several groups of channels and filters.
    {1, 2, 133, 6, 2, 4},      // Several bands of rows, and an even window.
    {2, 2, 134, 10, 3, 5, 2},  // A stride that leaves a row and a column out.
    {2, 1, 7, 9, 2, 2, 3},     // Gaps between the windows.
    {1, 1, 13, 149, 3, 13}     // One row, longer than a tile.
};

/// Arrays of the sizes of the input, the filters and the output: either their values or their gradients.
template <class T>
struct LiftingArrays {
  std::vector<T> input, filters, output;

  LiftingArrays(const LiftingShape& shape, T value)
      : input(shape.input_size(), value),
        filters(shape.filters_size(), value),
        output(shape.output_size(), value) {}

  bool operator==(const LiftingArrays&) const = default;
};

/// An input, filters, and a gradient for the output.
template <class T>
LiftingArrays<T> random_arguments(const LiftingShape& shape) {
  Random random(1, 0);
  LiftingArrays<T> arrays(shape, 0);
  for (auto* array : {&arrays.input, &arrays.filters, &arrays.output}) {
    std::ranges::generate(*array, [&] { return static_cast<T>(random.uniform(-1, 1)); });
  }
  return arrays;
}

template <class T>
LiftingArrays<T> unwritten_results(const LiftingShape& shape) {
  return {shape, std::numeric_limits<T>::quiet_NaN()};
}

/// `results` holds the input's gradient, the filters' gradient and the output.
template <class T>
void expect_lifting_results(const LiftingShape& shape, const LiftingArrays<T>& given,
                            const LiftingArrays<T>& results) {
  const auto [batch, channels, height, width, filters, window, stride] = shape;
  SCOPED_TRACE(::testing::Message() << "input " << batch << "x" << channels << "x" << height << "x" << width);
  LiftingArrays<long double> expected(shape, 0);
  for (std::int64_t out = 0; out < shape.output_size(); ++out) {
    const auto x = out % shape.output_width();
    const auto y = out / shape.output_width() % shape.output_height();
    const auto plane = out / shape.output_width() / shape.output_height();
    for (int tap = 0; tap < shape.taps(); ++tap) {
      const int i = tap % window, j = tap / window % window, channel = tap / window / window;
      const auto in =
          ((plane / filters * channels + channel) * height + stride * y + j) * width + stride * x + i;
      const auto weight = plane % filters * shape.taps() + tap;
      expected.output[out] += static_cast<long double>(given.filters[weight]) * given.input[in];
      expected.input[in] += static_cast<long double>(given.filters[weight]) * given.output[out];
      expected.filters[weight] += static_cast<long double>(given.input[in]) * given.output[out];
    }
  }
  // A sum of n random terms below 1 makes n roundings of partial sums near √n, which add up like a random
  // walk.
  const auto expect_sums = [](const auto& actual, const auto& exact, std::int64_t terms, const char* name) {
    for (std::size_t n = 0; n < exact.size(); ++n) {
      ASSERT_NEAR(actual[n], exact[n], terms * std::numeric_limits<T>::epsilon()) << name << "[" << n << "]";
    }
  };
  expect_sums(results.output, expected.output, shape.taps(), "output");
  expect_sums(results.input, expected.input, filters * window * window, "input gradient");
  expect_sums(results.filters, expected.filters, shape.points(), "filters gradient");
}

}  // namespace equipde::testing
