// The sizes of the paper's two networks, and how each is trained.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace equipde {

struct Architecture {
  int orientations = 8;
  std::vector<int> slope_widths;      ///< Fields after the lifting, and after each 5x5 group convolution.
  std::vector<int> curvature_widths;  ///< As many.
  int heads = 1;                      ///< Fields in each factor of the final products.
};

struct Preset {
  std::string model;
  std::string name;
  Architecture architecture;
  std::int64_t steps;
  double peak_rate;
  int batch;  ///< Polynomials in a step.
  int crop;   ///< Side of the part of each that the step sees.
};

/// The two networks of a preset have equal weight counts, within 0.2%, and are trained alike.
[[nodiscard]] inline const std::vector<Preset>& presets() {
  static const std::vector<Preset> all{
      {"se2-cnn", "small", {8, {2, 2}, {4, 4}, 1}, 3000, 0.02, 64, 10},
      {"r2-cnn", "small", {1, {5, 4}, {6, 6}, 12}, 3000, 0.02, 64, 10},
      {"se2-cnn", "paper", {8, {64, 64, 64, 64}, {64, 64, 64, 64}, 1}, 10000, 0.0003, 32, 29},
      {"r2-cnn", "paper", {1, {120, 120, 120, 120}, {120, 120, 120, 120}, 8}, 10000, 0.0003, 32, 29},
  };
  return all;
}

}  // namespace equipde
