// Attaches dimension scales to many datasets at once.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/hdf5/hdf5.hpp"

namespace equipde::hdf5 {

/// Paths: of a dataset, and of the scale of each of its axes.
struct ScaledDataset {
  std::string dataset;
  std::vector<std::string> scales;
};

/// None of them may have an attachment yet. `Dataset::attach_scale` writes a scale's whole list of users
/// anew for each one, so that a file grows with the square of their number.
void attach_scales(const Group& root, std::span<const ScaledDataset> users);

}  // namespace equipde::hdf5
