// equipde solve
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "solver/case_file.hpp"
#include "solver/solve.hpp"

namespace equipde::cli {
namespace {

void print_summary(const Case& problem, const Json& summary) {
  const auto text = [&](const char* key) { return summary[key].get<std::string>(); };
  const auto count = [&](const char* key) { return summary[key].get<std::int64_t>(); };
  const auto number = [](const Json& value) { return value.get<double>(); };
  std::vector<std::string> schemes;
  for (const Json& scheme : summary["schemes"])
    schemes.push_back(scheme == "operator" ? text("operator") : "3x3 fluxes");
  fmt::print("Solved to t = {:.10g} on {} x {} cells with {}, on {} in {}.\n", number(summary["end"]),
             problem.grid.x.cells, problem.grid.y.cells,
             schemes.empty() ? "no derivatives" : fmt::to_string(fmt::join(schemes, " and ")), text("device"),
             text("precision"));
  if (summary.contains("resumed_from"))
    fmt::print("Resumed from t = {:.10g}.\n", number(summary["resumed_from"]));
  fmt::print("{} steps ({} more rejected), {} operator applications, {:.3g} s of stepping.\n", count("steps"),
             count("rejected_steps"), count("operator_applications"), number(summary["stepping_seconds"]));
  if (problem.time.steady) {
    const bool is_steady = summary["steady"];
    fmt::print("{}: the relative rate of change is {} {}.\n", is_steady ? "Steady" : "Not steady yet",
               is_steady ? "below" : "still above", *problem.time.steady);
  }
  if (count("monotone_steps") > 0) {
    fmt::print("{} of the steps used the 3x3 operator, to stay within the range of the data.\n",
               count("monotone_steps"));
  }
  for (const auto& [field, error] : summary["errors"].items()) {
    fmt::print("Error of {} at the end: max {:.2e}, rms {:.2e}, relative L2 {:.2e}.\n", field,
               number(error["max"]), number(error["rms"]), number(error["relative_l2"]));
  }
  if (!summary["series"].empty()) fmt::print("At the end:\n");
  for (const auto& [name, value] : summary["series"].items())
    fmt::print("  {} = {:.8g}\n", name, number(value));
  fmt::print("Wrote {} ({} frames, with the initial one).\n", text("output"), count("frames") + 1);
}

}  // namespace

void run(const SolveArguments& arguments) {
  const Case problem = read_case(arguments.case_file, arguments.overrides);
  ProgressBar bar;
  const Json summary = solve_to_file(problem,
                                     {.path = arguments.output,
                                      .overwrite = arguments.overwrite,
                                      .resume = arguments.resume,
                                      .case_file = arguments.case_file,
                                      .checkpoint_seconds = arguments.checkpoint_seconds},
                                     {arguments.device, bar.progress()}, *arguments.processes);
  bar.clear();
  if (!arguments.processes->leads()) return;
  if (arguments.json) return print_json(summary);
  print_summary(problem, summary);
}

}  // namespace equipde::cli
