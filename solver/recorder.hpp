// Advances a simulation through its frames, and saves them, its series and its checkpoints.
#pragma once

#include <cstdint>
#include <vector>

#include "data/progress.hpp"
#include "data/run_store.hpp"
#include "solver/simulation.hpp"

namespace equipde {

/// The present values, in the order of `series_names`.
[[nodiscard]] std::vector<double> series_values(const Case& problem, const Simulation& simulation);

class Recorder {
 public:
  Recorder(const Case& problem, Simulation& simulation, RunStore& store)
      : problem_(problem), simulation_(simulation), store_(store) {}

  /// Returns false if it was asked to stop before the end. Throws Diverged.
  [[nodiscard]] bool run(const Progress& progress);

  /// With the initial one.
  [[nodiscard]] int frames() const { return frames_; }
  [[nodiscard]] double frame_time() const { return frame_time_; }

 private:
  void record(double target);
  void sample();

  const Case& problem_;
  Simulation& simulation_;
  RunStore& store_;
  int frames_ = 0;
  double frame_time_ = -1;
  double sample_time_ = -1;
  std::int64_t sample_applications_ = 0;
};

}  // namespace equipde
