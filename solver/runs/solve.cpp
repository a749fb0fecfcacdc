#include "solver/solve.hpp"

#include <fmt/format.h>

#include "data/base/checksum.hpp"
#include "data/error.hpp"
#include "data/runs/run_reader.hpp"
#include "solver/case_file.hpp"
#include "solver/cases/case_units.hpp"
#include "solver/runs/recorder.hpp"
#include "solver/runs/resuming.hpp"
#include "solver/runs/run_json.hpp"
#include "solver/runs/shared_run_file.hpp"

namespace equipde {
namespace {

RunHeader header_of(const Case& problem, const Operator& used) {
  RunHeader header{.x = cell_centres(problem.grid, Axis::x),
                   .y = cell_centres(problem.grid, Axis::y),
                   .spacing = problem.grid.spacing,
                   .storage = problem.precision == Precision::f32 ? hdf5::Storage::f32 : hdf5::Storage::f64,
                   .case_text = problem.text,
                   .operator_identity = used.identity,
                   .seed = problem.seed,
                   .schedule = problem.time.frames};
  for (const Unknown& unknown : problem.unknowns) header.fields.push_back(unknown.name);
  for (const auto& name : series_names(problem)) header.series.push_back(name.value);
  return header;
}

Json summary_of(const Case& problem, const Simulation& simulation, const Recorder& recorder) {
  Json json{{"operator", simulation.used_operator().identity},
            {"schemes", simulation.schemes()},
            {"device", name_of(simulation.device())},
            {"processes", simulation.processes().size()},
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

/// Files count by their full paths, since the processes may have been started in different folders.
void require_same_job(Communicator& processes, const Case& problem, const std::filesystem::path& output) {
  if (processes.size() == 1) return;
  std::vector files{output};
  for (const auto& data : data_files(problem)) files.push_back(data.value);
  if (const auto model = problem.folder / problem.operator_name.value;
      std::filesystem::is_regular_file(model))
    files.push_back(model);
  std::string job = problem.text;
  std::error_code reported_later;
  for (const auto& file : files)
    job += '\n' + std::filesystem::weakly_canonical(absolute(file, reported_later), reported_later).string();
  const double own = checksum(std::as_bytes(std::span(job)));
  if (processes.first(own) != own) {
    throw InputError(
        "the processes of one mpirun share one run, but differ in their cases, files or folders; add "
        "--independent "
        "to let each solve its own");
  }
}

}  // namespace

Solution solve(const Case& problem, const SolveOptions& options) {
  Solution solution;
  MemoryRun store(problem, solution);
  Simulation simulation(problem, options.device);
  Recorder recorder(problem, simulation, store, std::nullopt);
  if (!recorder.run(options.progress)) {
    throw Interrupted(fmt::format("interrupted at t = {:.6g}", simulation.time()));
  }
  solution.summary = summary_of(problem, simulation, recorder);
  return solution;
}

Json solve_to_file(const Case& given, const RunOutput& output, const SolveOptions& options,
                   Communicator& processes) {
  require_same_job(processes, given, output.path);
  SharedRunFile store(processes, output.path, output.overwrite, output.resume,
                      input_files(given, output.case_file));
  const std::string path = store.path();
  const SavedRun saved = store.saved().value_or(SavedRun{});
  const Case problem = store.saved() ? continued(given, saved.schedule, path) : given;
  store.require_space(problem.time.frames.size() + 1 - saved.frame_count, bytes_per_frame(problem));
  if (store.saved())
    require_same_settings(
        saved.settings,
        settings_of(problem, load_operator(problem.operator_name.value, problem.folder), processes), path);

  Simulation simulation = saved.checkpoint ? Simulation(problem, *saved.checkpoint, options.device, processes)
                                           : Simulation(problem, options.device, processes);
  const double start = simulation.time();
  RunHeader header = header_of(problem, simulation.used_operator());
  if (!store.saved()) header.settings = settings_of(problem, simulation.used_operator(), processes);
  if (!store.saved())
    header.notes = {units_by_dataset(problem), problem.probes.size() * problem.unknowns.size(),
                    simulation.outlines()};
  Recorder recorder(problem, simulation, store, output.checkpoint_seconds);
  recorder.resume(saved.checkpoint, saved.frame_time, saved.sample_time);
  // The first poll tells the caller that stops are handled, which must hold once the file exists.
  const bool was_asked_to_stop = options.progress.should_stop();
  const Progress progress{options.progress.report,
                          [&] { return was_asked_to_stop || options.progress.should_stop(); }};
  try {
    store.start(header);
    if (!recorder.run(progress)) {
      throw Interrupted(fmt::format("interrupted at t = {:.6g}, and saved in {}; add --resume to go on",
                                    simulation.time(), path));
    }
  } catch (const Diverged& error) {
    throw Diverged(
        fmt::format("{} ({} has the frames up to time {})", error.what(), path, recorder.saved_frame_time()));
  } catch (const hdf5::Error& error) {
    if (!store.saved()) throw;
    throw damaged_run(path, error.what());
  } catch (const WriteError& error) {
    if (recorder.saved_frame_time() < 0) throw;
    throw WriteError(fmt::format("{}; the file is as it was a moment before, so make room and add --resume",
                                 error.what()));
  }
  Json summary{{"output", output.path.string()}};
  summary.update(summary_of(problem, simulation, recorder));
  if (store.saved()) summary["resumed_from"] = start;
  return summary;
}

}  // namespace equipde
