// Solves a case, into memory or into a run file.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "data/base/json.hpp"
#include "data/progress.hpp"
#include "solver/runs/memory_run.hpp"
#include "solver/simulation.hpp"

namespace equipde {

struct SolveOptions {
  Device device = Device::automatic;
  Progress progress;
};

/// A summary has the keys that docs/commands.md lists for `solve --json`; here it lacks `output`.
struct Solution : RunData {
  Json summary;
};

/// Throws InputError, also if the frames cannot fit in memory; Diverged; or Interrupted.
[[nodiscard]] Solution solve(const Case& problem, const SolveOptions& options = {});

struct RunOutput {
  std::filesystem::path path;
  /// A file at `path` stays until the new run, NAME.unfinished.h5 meanwhile, is complete.
  bool overwrite = false;
  /// Continues that unfinished run, or else the one at `path`, if there is either.
  bool resume = false;
  /// Like the files that the case names, it is never replaced.
  std::filesystem::path case_file;
  /// Between checkpoints. By default they are as frequent as costs little.
  std::optional<double> checkpoint_seconds;
};

/// Returns the summary. Throws InputError before anything is written; throws Diverged or Interrupted with the
/// frames so far kept in the file. Several processes call it within `Communicator::together`.
Json solve_to_file(const Case& problem, const RunOutput& output, const SolveOptions& options = {},
                   Communicator& processes = Communicator::alone());

}  // namespace equipde
