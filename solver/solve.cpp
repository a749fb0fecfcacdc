#include "solver/solve.hpp"

#include <fmt/core.h>

#include "data/error.hpp"
#include "data/run_file.hpp"
#include "solver/case_file.hpp"
#include "solver/recorder.hpp"
#include "solver/run_json.hpp"

namespace equipde {
namespace {

RunHeader header_of(const Case& problem, const Operator& used) {
  RunHeader header{.x = cell_centres(problem.grid, Axis::x),
                   .y = cell_centres(problem.grid, Axis::y),
                   .storage = problem.precision == Precision::f32 ? hdf5::Storage::f32 : hdf5::Storage::f64,
                   .case_text = problem.text,
                   .operator_identity = used.identity,
                   .seed = problem.seed};
  for (const Unknown& unknown : problem.unknowns) header.fields.push_back(unknown.name);
  for (const auto& name : series_names(problem)) header.series.push_back(name.value);
  return header;
}

void require_disk_space(const Case& problem, const OutputFile& output) {
  const std::size_t frames = problem.time.frames.size() + 1;
  const double needed = bytes_per_frame(problem) * frames;
  std::error_code unknown;  // The sizes are then the largest possible.
  const std::filesystem::space_info disk = std::filesystem::space(output.staging_path(), unknown);
  if (disk.capacity > 0 && needed > disk.available) {
    throw InputError(
        output.path().string(),
        fmt::format("{} frames need {:.1f} GB, but the disk has {:.1f} GB free; save fewer frames", frames,
                    1e-9 * needed, 1e-9 * disk.available));
  }
}

Json summary_of(const Case& problem, const Simulation& simulation, const Recorder& recorder) {
  Json json{{"operator", simulation.used_operator().identity},
            {"device", name_of(simulation.device())},
            {"precision", problem.precision == Precision::f32 ? "f32" : "f64"},
            {"cells", {problem.grid.x.cells, problem.grid.y.cells}},
            {"end", simulation.time()},
            {"steady", simulation.is_steady()},
            {"frames", recorder.frames() - 1}};
  json.update(json_of(simulation.statistics()));
  json["errors"] = Json::object();
  for (int i = 0; i < std::ssize(problem.unknowns); ++i) {
    if (const auto error = simulation.error(i)) json["errors"][problem.unknowns[i].name] = json_of(*error);
  }
  json["series"] = Json::object();
  const auto names = series_names(problem);
  const std::vector<double> values = series_values(problem, simulation);
  for (std::size_t i = 0; i < names.size(); ++i) json["series"][names[i].value] = values[i];
  return json;
}

}  // namespace

Solution solve(const Case& problem, const SolveOptions& options) {
  Solution solution;
  MemoryRun store(problem, solution);
  Simulation simulation(problem, options.device);
  Recorder recorder(problem, simulation, store);
  if (!recorder.run(options.progress)) {
    throw Interrupted(fmt::format("interrupted at t = {:.6g}", simulation.time()));
  }
  solution.summary = summary_of(problem, simulation, recorder);
  return solution;
}

Json solve_to_file(const Case& problem, const RunOutput& output, const SolveOptions& options) {
  const std::string path = output.path;
  OutputFile claim(path, output.overwrite, input_files(problem, output.case_file));
  require_disk_space(problem, claim);
  Simulation simulation(problem, options.device);
  RunFile store(std::move(claim), header_of(problem, simulation.used_operator()));
  Recorder recorder(problem, simulation, store);
  try {
    if (!recorder.run(options.progress)) {
      throw Interrupted(fmt::format("interrupted at t = {:.6g}", simulation.time()));
    }
  } catch (const Diverged& error) {
    throw Diverged(
        fmt::format("{} ({} has the frames up to time {})", error.what(), path, recorder.frame_time()));
  }
  Json summary{{"output", path}};
  summary.update(summary_of(problem, simulation, recorder));
  return summary;
}

}  // namespace equipde
