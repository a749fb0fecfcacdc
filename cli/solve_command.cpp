// equipde solve
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "cli/run_json.hpp"
#include "solver/case_file.hpp"
#include "solver/solve.hpp"

namespace equipde::cli {
namespace {

std::string_view precision_name(const Case& problem) {
  return problem.precision == Precision::f32 ? "f32" : "f64";
}

Json summary_json(const Case& problem, const RunSummary& summary, const std::string& output) {
  Json json{{"output", output},
            {"operator", summary.operator_identity},
            {"device", name_of(summary.device)},
            {"precision", precision_name(problem)},
            {"cells", {problem.grid.x.cells, problem.grid.y.cells}},
            {"end", summary.end},
            {"steady", summary.is_steady},
            {"frames", summary.frames}};
  json.update(json_of(summary.statistics));
  json["errors"] = Json::object();
  for (std::size_t i = 0; i < summary.errors.size(); ++i) {
    if (summary.errors[i]) json["errors"][problem.unknowns[i].name] = json_of(*summary.errors[i]);
  }
  json["series"] = Json::object();
  const auto names = series_names(problem);
  for (std::size_t i = 0; i < names.size(); ++i) json["series"][names[i].value] = summary.series[i];
  return json;
}

void print_summary(const Case& problem, const RunSummary& summary, const std::string& output) {
  const Statistics& statistics = summary.statistics;
  fmt::print("Solved to t = {:.10g} on {} x {} cells with {}, on {} in {}.\n", summary.end,
             problem.grid.x.cells, problem.grid.y.cells, summary.operator_identity, name_of(summary.device),
             precision_name(problem));
  fmt::print("{} steps ({} more rejected), {} operator applications, {:.3g} s of stepping.\n",
             statistics.steps, statistics.rejected_steps, statistics.operator_applications,
             statistics.stepping_seconds);
  if (problem.time.steady) {
    fmt::print("{}: the relative rate of change is {} {}.\n", summary.is_steady ? "Steady" : "Not steady yet",
               summary.is_steady ? "below" : "still above", *problem.time.steady);
  }
  if (statistics.monotone_steps > 0) {
    fmt::print("{} of the steps used the 3x3 operator, to stay within the range of the data.\n",
               statistics.monotone_steps);
  }
  for (std::size_t i = 0; i < summary.errors.size(); ++i) {
    if (const auto& error = summary.errors[i]) {
      fmt::print("Error of {} at the end: max {:.2e}, rms {:.2e}, relative L2 {:.2e}.\n",
                 problem.unknowns[i].name, error->max, error->rms, error->relative_l2);
    }
  }
  const auto names = series_names(problem);
  if (!names.empty()) fmt::print("At the end:\n");
  for (std::size_t i = 0; i < names.size(); ++i)
    fmt::print("  {} = {:.8g}\n", names[i].value, summary.series[i]);
  fmt::print("Wrote {} ({} frames, with the initial one).\n", output, summary.frames + 1);
}

}  // namespace

void run(const SolveArguments& arguments) {
  const Case problem = read_case(arguments.case_file, arguments.overrides);
  OutputFile output(arguments.output, arguments.overwrite, input_files(problem, arguments.case_file));
  ProgressBar bar;
  const RunSummary summary =
      solve(problem, std::move(output), arguments.device, [&](double share) { bar.update(share); });
  bar.clear();
  if (arguments.json) {
    print_json(summary_json(problem, summary, arguments.output));
  } else {
    print_summary(problem, summary, arguments.output);
  }
}

}  // namespace equipde::cli
