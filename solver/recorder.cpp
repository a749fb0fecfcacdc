#include "solver/recorder.hpp"

namespace equipde {
namespace {

/// Between frames, series are sampled where steps end: at least this share of the next frame's time apart,
/// and seldom enough to cost little beside the stepping.
constexpr double least_share_per_sample = 1e-3;
constexpr std::int64_t least_applications_per_sample = 16;

}  // namespace

std::vector<double> series_values(const Case& problem, const Simulation& simulation) {
  std::vector<double> values;
  for (int probe = 0; probe < std::ssize(problem.probes); ++probe) {
    for (int unknown = 0; unknown < std::ssize(problem.unknowns); ++unknown)
      values.push_back(simulation.probe(unknown, probe));
  }
  for (int integral = 0; integral < std::ssize(problem.integrals); ++integral)
    values.push_back(simulation.integral(integral));
  return values;
}

bool Recorder::run(const Progress& progress) try {
  record(0);
  for (const double target : problem_.time.frames) {
    simulation_.advance_to(target, [&](double time) {
      record(target);
      progress.report(time / problem_.time.frames.back(), "");
      if (progress.should_stop()) throw Interrupted("");
    });
  }
  store_.set_status(RunStatus::complete);
  return true;
} catch (const Interrupted&) {
  store_.set_status(RunStatus::interrupted);
  return false;
} catch (const Diverged&) {
  store_.set_status(RunStatus::diverged);
  throw;
}

void Recorder::record(double target) {
  const double time = simulation_.time();
  const bool is_frame = (time >= target || simulation_.is_steady()) && time > frame_time_;
  const bool is_sample_due =
      (!problem_.probes.empty() || !problem_.integrals.empty()) &&
      time - sample_time_ >= least_share_per_sample * target &&
      simulation_.statistics().operator_applications - sample_applications_ >= least_applications_per_sample;
  if ((is_frame || is_sample_due) && time > sample_time_) sample();
  if (!is_frame) return;
  store_.append_frame(time, std::bind_front(&Simulation::read_rows, &simulation_));
  frame_time_ = time;
  ++frames_;
}

void Recorder::sample() {
  sample_time_ = simulation_.time();
  store_.append_sample(sample_time_, series_values(problem_, simulation_));
  sample_applications_ = simulation_.statistics().operator_applications;
}

}  // namespace equipde
