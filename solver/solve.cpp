#include "solver/solve.hpp"

#include <fmt/core.h>

#include "data/error.hpp"
#include "data/run_file.hpp"
#include "solver/case_file.hpp"

namespace equipde {
namespace {

/// Between frames, series are sampled where steps end: at most so many times in a run, and seldom enough to
/// cost little beside the stepping.
constexpr double most_samples = 1000;
constexpr std::int64_t least_applications_per_sample = 16;

std::vector<double> centres(const Grid& grid, Axis axis) {
  std::vector<double> values(grid.along(axis).cells);
  for (int i = 0; i < std::ssize(values); ++i) values[i] = grid.centre(axis, i);
  return values;
}

RunHeader header_of(const Case& problem, const Operator& used) {
  RunHeader header{.x = centres(problem.grid, Axis::x),
                   .y = centres(problem.grid, Axis::y),
                   .storage = problem.precision == Precision::f32 ? hdf5::Storage::f32 : hdf5::Storage::f64,
                   .case_text = problem.text,
                   .operator_identity = used.identity,
                   .seed = problem.seed};
  for (const Unknown& unknown : problem.unknowns) header.fields.push_back(unknown.name);
  for (const auto& name : series_names(problem)) header.series.push_back(name.value);
  return header;
}

void require_disk_space(const Case& problem, const OutputFile& output) {
  const double value_bytes = problem.precision == Precision::f32 ? sizeof(float) : sizeof(double);
  const std::size_t frames = problem.time.frames.size() + 1;
  const double needed = value_bytes * problem.grid.cell_count() * problem.unknowns.size() * frames;
  std::error_code unknown;  // The sizes are then the largest possible.
  const std::filesystem::space_info disk = std::filesystem::space(output.staging_path(), unknown);
  if (disk.capacity > 0 && needed > disk.available) {
    throw InputError(
        output.path().string(),
        fmt::format("{} frames need {:.1f} GB, but the disk has {:.1f} GB free; save fewer frames", frames,
                    1e-9 * needed, 1e-9 * disk.available));
  }
}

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

/// Saves a simulation's frames and series as it advances.
class Recorder {
 public:
  /// Saves the initial state. Its series come first, since a probe may yet be refused.
  Recorder(const Case& problem, const Simulation& simulation, OutputFile output)
      : problem_(problem),
        simulation_(simulation),
        series_(series_values(problem, simulation)),
        file_(std::move(output), header_of(problem, simulation.used_operator())) {
    file_.append_sample(0, series_);
    save_frame();
  }

  void sample_if_due() {
    if (!series_.empty() && simulation_.time() - sample_time_ >= problem_.time.frames.back() / most_samples &&
        simulation_.statistics().operator_applications - sample_applications_ >=
            least_applications_per_sample) {
      sample();
    }
  }

  void save_frame() {
    if (simulation_.time() > sample_time_) sample();
    if (frames_ > 0 && simulation_.time() == frame_time_) return;
    frame_time_ = simulation_.time();
    file_.append_frame(frame_time_, std::bind_front(&Simulation::read_rows, &simulation_));
    ++frames_;
  }

  void finish(RunStatus status) { file_.set_status(status); }

  [[nodiscard]] int frames() const { return frames_; }
  [[nodiscard]] double frame_time() const { return frame_time_; }
  [[nodiscard]] const std::vector<double>& series() const { return series_; }

 private:
  void sample() {
    series_ = series_values(problem_, simulation_);
    sample_time_ = simulation_.time();
    sample_applications_ = simulation_.statistics().operator_applications;
    file_.append_sample(sample_time_, series_);
  }

  const Case& problem_;
  const Simulation& simulation_;
  std::vector<double> series_;
  RunFile file_;
  double sample_time_ = 0;
  std::int64_t sample_applications_ = 0;
  double frame_time_ = 0;
  int frames_ = 0;
};

}  // namespace

RunSummary solve(const Case& problem, OutputFile output, Device device,
                 const std::function<void(double)>& on_progress) {
  require_disk_space(problem, output);
  const std::string path = output.path();
  Simulation simulation(problem, device);
  Recorder recorder(problem, simulation, std::move(output));
  try {
    for (const double frame : problem.time.frames) {
      simulation.advance_to(frame, [&](double time) {
        recorder.sample_if_due();
        if (on_progress) on_progress(time / problem.time.frames.back());
      });
      recorder.save_frame();
      if (simulation.is_steady()) break;
    }
  } catch (const Diverged& error) {
    recorder.finish(RunStatus::diverged);
    throw Diverged(
        fmt::format("{} ({} has the frames up to time {})", error.what(), path, recorder.frame_time()));
  }
  recorder.finish(RunStatus::complete);

  RunSummary summary{.operator_identity = simulation.used_operator().identity,
                     .device = simulation.device(),
                     .statistics = simulation.statistics(),
                     .end = simulation.time(),
                     .is_steady = simulation.is_steady(),
                     .frames = recorder.frames() - 1,
                     .series = recorder.series()};
  for (int i = 0; i < std::ssize(problem.unknowns); ++i) summary.errors.push_back(simulation.error(i));
  return summary;
}

}  // namespace equipde
