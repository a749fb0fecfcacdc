#include "solver/solve.hpp"

#include <fmt/core.h>

#include "data/error.hpp"
#include "data/run_file.hpp"

namespace equipde {
namespace {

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

}  // namespace

RunSummary solve(const Case& problem, OutputFile output, Device device,
                 const std::function<void(double)>& on_progress) {
  require_disk_space(problem, output);
  Simulation simulation(problem, device);
  RunFile file(std::move(output), header_of(problem, simulation.used_operator()));
  const auto save_frame = [&] {
    file.append_frame(simulation.time(), std::bind_front(&Simulation::read_rows, &simulation));
  };
  const auto report = [&](double time) {
    if (on_progress) on_progress(time / problem.time.frames.back());
  };

  save_frame();
  try {
    for (const double time : problem.time.frames) {
      simulation.advance_to(time, report);
      save_frame();
    }
  } catch (const Diverged&) {
    file.set_status(RunStatus::diverged);
    throw;
  }
  file.set_status(RunStatus::complete);

  RunSummary summary{simulation.used_operator().identity, simulation.device(), simulation.statistics()};
  for (int i = 0; i < std::ssize(problem.unknowns); ++i) summary.errors.push_back(simulation.error(i));
  return summary;
}

}  // namespace equipde
