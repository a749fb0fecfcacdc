// Training on random polynomials, from options to a model file. Programs call it through `load_models`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "data/base/json.hpp"
#include "data/progress.hpp"
#include "solver/devices/device.hpp"

namespace equipde {

struct Training {
  std::string model = "compact";
  std::optional<std::string> preset;  ///< Of a deep network.
  std::optional<int> radius;          ///< Of the compact network.
  std::optional<std::int64_t> steps;  ///< In place of the preset's.
  std::int64_t seed = 0;
  Device device = Device::automatic;
  std::filesystem::path output;
  bool overwrite = false;
  bool resume = false;
  Progress progress;
};

/// Returns the summary. Throws InputError and Interrupted.
Json train(const Training& training);

}  // namespace equipde
