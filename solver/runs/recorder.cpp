#include "solver/runs/recorder.hpp"

#include <algorithm>
#include <array>

namespace equipde {
namespace {

using namespace std::chrono_literals;

/// Between frames, series are sampled where steps end: at least this share of the next frame's time apart,
/// and seldom enough to cost little beside the stepping.
constexpr double least_share_per_sample = 1e-3;
constexpr std::int64_t least_applications_per_sample = 16;

/// A checkpoint at a frame shares planes with it, so those are preferred.
constexpr auto least_pause_at_frames = 1s;
constexpr auto least_pause_between_frames = 30s;
constexpr double pause_per_cost = 50;

struct Stop {};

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

void Recorder::resume(const std::optional<Checkpoint>& checkpoint, double frame_time, double sample_time) {
  saved_frame_time_ = frame_time;
  saved_sample_time_ = sample_time;
  if (!checkpoint) return;
  const auto saved = [&](const std::string& name) {
    return checkpoint->numbers.at("recorder/" + name).at(0);
  };
  position_ = {static_cast<int>(saved("frames")), saved("frame_time"), saved("sample_time"),
               static_cast<std::int64_t>(saved("sample_applications"))};
}

bool Recorder::run(const Progress& progress) try {
  if (position_.frames == 0) after_step(0, progress);
  for (const double target : problem_.time.frames) {
    simulation_.advance_to(target, [&](double /*time*/) {
      has_advanced_ = true;
      after_step(target, progress);
    });
  }
  save_checkpoint();
  store_.set_status(RunStatus::complete);
  return true;
} catch (const Stop&) {
  save_checkpoint();
  store_.set_status(RunStatus::interrupted);
  return false;
} catch (const Diverged&) {
  store_.set_status(RunStatus::diverged);
  throw;
}

void Recorder::after_step(double target, const Progress& progress) {
  const double time = simulation_.time();
  const bool is_frame = (time >= target || simulation_.is_steady()) && time > position_.frame_time;
  const bool is_sample_due = (!problem_.probes.empty() || !problem_.integrals.empty()) &&
                             time - position_.sample_time >= least_share_per_sample * target &&
                             simulation_.statistics().operator_applications - position_.sample_applications >=
                                 least_applications_per_sample;
  if ((is_frame || is_sample_due) && time > position_.sample_time) sample();
  if (is_frame) save_frame();
  if (has_ended()) return;
  store_.keep_up();

  progress.report(time / problem_.time.frames.back(), "");
  const std::array own{decide(progress)};
  const Decision decision = std::ranges::max(simulation_.processes().joined<Decision>(own));
  if (decision == Decision::stop) throw Stop{};
  if (decision == Decision::checkpoint) save_checkpoint();
}

/// The only choice that does not follow from the simulation alone.
Recorder::Decision Recorder::decide(const Progress& progress) const {
  if (progress.should_stop()) return Decision::stop;
  const Seconds least =
      simulation_.time() == position_.frame_time ? least_pause_at_frames : least_pause_between_frames;
  const Seconds pause = std::max({least, pause_per_cost * checkpoint_cost_, pause_per_cost * frame_cost_});
  const Seconds passed = Clock::now() - last_checkpoint_;
  return passed.count() >= checkpoint_seconds_.value_or(pause.count()) ? Decision::checkpoint
                                                                       : Decision::go_on;
}

bool Recorder::has_ended() const {
  return simulation_.is_steady() || simulation_.time() >= problem_.time.frames.back();
}

void Recorder::sample() {
  const double time = simulation_.time();
  if (time > saved_sample_time_) store_.append_sample(time, series_values(problem_, simulation_));
  position_.sample_time = time;
  position_.sample_applications = simulation_.statistics().operator_applications;
}

void Recorder::save_frame() {
  const double time = simulation_.time();
  if (time > saved_frame_time_) {
    const Clock::time_point start = Clock::now();
    store_.append_frame(time, std::bind_front(&Simulation::read_rows, &simulation_));
    frame_cost_ = Clock::now() - start;
    saved_frame_time_ = time;
  }
  position_.frame_time = time;
  ++position_.frames;
}

void Recorder::save_checkpoint() {
  if (!has_advanced_ || !store_.keeps_checkpoints()) return;
  const Clock::time_point start = Clock::now();
  Checkpoint checkpoint = simulation_.checkpoint();
  checkpoint.numbers.insert(
      {{"recorder/frames", {static_cast<double>(position_.frames)}},
       {"recorder/frame_time", {position_.frame_time}},
       {"recorder/sample_time", {position_.sample_time}},
       {"recorder/sample_applications", {static_cast<double>(position_.sample_applications)}}});
  store_.save_checkpoint(checkpoint);
  has_advanced_ = false;
  last_checkpoint_ = Clock::now();
  checkpoint_cost_ = last_checkpoint_ - start;
}

}  // namespace equipde
