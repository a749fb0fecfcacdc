// Solves a case into a run file.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/output_file.hpp"
#include "solver/simulation.hpp"

namespace equipde {

struct RunSummary {
  std::string operator_identity;
  Device device = Device::cpu;
  Statistics statistics;
  std::vector<std::optional<ErrorNorms>> errors;  ///< At the end time, for each unknown that has `exact`.
  double end = 0;                                 ///< Earlier than the case's if the solution became steady.
  bool is_steady = false;
  int frames = 0;              ///< Saved after the initial one.
  std::vector<double> series;  ///< At the end, in the order of `series_names`.
};

/// `on_progress` is given the share of the run's time that has passed. Throws InputError before anything is
/// written; throws Diverged with the frames so far kept in the file.
RunSummary solve(const Case& problem, OutputFile output, Device device = Device::automatic,
                 const std::function<void(double)>& on_progress = {});

}  // namespace equipde
