// Short ways to state a case, solve it and measure the result.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/sweeper.hpp"
#include "solver/case_file.hpp"
#include "solver/simulation.hpp"

namespace equipde::testing {

using Settings = std::vector<std::string>;

inline Settings operator+(Settings first, const Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Heat in the insulated unit square, changed as by --set.
inline Case unit_square(const Settings& settings) {
  return parse_case(R"toml([grid]
x = [0, 1]
y = [0, 1]
cells = [32, 32]
[fields.u]
equation = "u_t = lap(u)"
initial = 0
[time]
end = 0.01
)toml",
                    "case.toml", settings);
}

inline Case example(const std::string& name, const Settings& settings = {}) {
  return read_case(std::string(EQUIPDE_SOURCE_DIR "/examples/") + name + ".toml", settings);
}

/// A case taken through all its frames on the CPU.
struct Solved : Simulation {
  explicit Solved(const Case& problem) : Simulation(problem, Device::cpu) {
    for (const double frame : problem.time.frames) advance_to(frame);
  }

  [[nodiscard]] double max_error() const { return error(0).value().max; }
};

inline double mean_of(const Field& field) {
  return static_cast<double>(std::accumulate(field.values.begin(), field.values.end(), 0.0L) /
                             field.values.size());
}

inline double largest_difference(const Field& a, const Field& b) {
  std::vector<double> differences(a.values.size());
  std::ranges::transform(a.values, b.values, differences.begin(), std::minus());
  return extent_of(differences).magnitude();
}

}  // namespace equipde::testing
