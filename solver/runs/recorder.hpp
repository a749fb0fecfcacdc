// Advances a simulation through its frames, and saves them, its series and its checkpoints.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "data/progress.hpp"
#include "data/runs/run_store.hpp"
#include "solver/simulation.hpp"

namespace equipde {

/// The present values, in the order of `series_names`.
[[nodiscard]] std::vector<double> series_values(const Case& problem, const Simulation& simulation);

class Recorder {
 public:
  /// `checkpoint_seconds` is the time between checkpoints; by default they are as frequent as costs little.
  Recorder(const Case& problem, Simulation& simulation, RunStore& store,
           std::optional<double> checkpoint_seconds)
      : problem_(problem), simulation_(simulation), store_(store), checkpoint_seconds_(checkpoint_seconds) {}

  /// The simulation starts from `checkpoint`, or from the beginning. The store already has the frames and the
  /// samples up to the given times, which may be later.
  void resume(const std::optional<Checkpoint>& checkpoint, double frame_time, double sample_time);

  /// Returns false if it was asked to stop before the end. Throws Diverged.
  [[nodiscard]] bool run(const Progress& progress);

  /// With the initial one.
  [[nodiscard]] int frames() const { return position_.frames; }
  [[nodiscard]] double saved_frame_time() const { return saved_frame_time_; }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  /// With the simulation's state, it settles all later frames and samples.
  struct Position {
    int frames = 0;
    double frame_time = -1;
    double sample_time = -1;
    std::int64_t sample_applications = 0;
  };

  enum class Decision : std::uint8_t { go_on, checkpoint, stop };

  void after_step(double target, const Progress& progress);
  [[nodiscard]] Decision decide(const Progress& progress) const;
  [[nodiscard]] bool has_ended() const;
  void sample();
  void save_frame();
  void save_checkpoint();

  const Case& problem_;
  Simulation& simulation_;
  RunStore& store_;
  std::optional<double> checkpoint_seconds_;
  Position position_;
  double saved_frame_time_ = -1;
  double saved_sample_time_ = -1;
  bool has_advanced_ = false;  ///< Since the last checkpoint.
  Clock::time_point last_checkpoint_ = Clock::now();
  Seconds checkpoint_cost_{0};
  Seconds frame_cost_{0};
};

}  // namespace equipde
