// equipde pinn
#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "models/library.hpp"
#include "solver/case_file.hpp"
#include "solver/cases/case_pinn.hpp"

namespace equipde::cli {
namespace {

void print_summary(const Json& summary, const Case& problem) {
  const auto number = [&](const char* key) { return summary[key].get<double>(); };
  const auto text = [&](const char* key) { return summary[key].get<std::string>(); };
  fmt::print(
      "Trained the {} network ({:g} weights, seeing {:g} cells each way) in {:g} steps and {:.1f} s on {}.\n",
      text("network"), number("weights"), number("reach"), number("steps"), number("seconds"),
      text("device"));
  if (text("network") != name_of(problem.pinn.network))
    fmt::print("The equation has a direction of its own, so no symmetry was imposed.\n");
  fmt::print("Its step dt = {:g} is {:.1f} times the Euler limit of {}.\n", number("dt"),
             number("euler_steps"), text("operator"));
  for (const auto& [name, field] : summary["fields"].items()) {
    fmt::print("Training covered {} from {:.4g} to {:.4g}.\n", name, field["range"][0].get<double>(),
               field["range"][1].get<double>());
  }
  for (const auto& [name, constraint] : summary["constraints"].items()) {
    fmt::print("  {:<13}{:<8} violated by {:.1e}\n", name, constraint["form"].get<std::string>(),
               constraint["violation"].get<double>());
  }
  double worst = number("rollout_error");
  if (number("unseen_fields") > 0) {
    fmt::print(
        "On {:g} unseen fields: residual {:.1e}; after {:g} steps {:.2g}% from the solver (worst {:.2g}%).\n",
        number("unseen_fields"), number("residual"), number("rollout_steps"), 100 * worst,
        100 * number("worst_rollout_error"));
  }
  if (const auto own = summary["own_rollout_errors"].get<std::vector<double>>(); !own.empty()) {
    fmt::print("From the case's initial state: at most {:.2g}% from the solver over {:g} steps.\n",
               100 * std::ranges::max(own), number("rollout_steps") * static_cast<double>(own.size()));
    worst = std::max(worst, std::ranges::max(own));
  }
  if (worst > number("tolerance")) {
    fmt::print(
        "That is above pinn.tolerance = {:g}, so solve will refuse it; train longer, or with a shorter dt.\n",
        number("tolerance"));
  }
  fmt::print("Wrote {}.\n", text("output"));
}

}  // namespace

void run(const PinnArguments& arguments) {
  const Case problem = read_case(arguments.case_file, arguments.overrides);
  OutputFile output(arguments.output, arguments.overwrite, pinn_input_files(problem, arguments.case_file));
  ProgressBar bar;
  const Json summary =
      load_models().train_pinn(problem, arguments.seed, std::move(output), arguments.device, bar.progress());
  bar.clear();
  if (arguments.json) return print_json(summary);
  print_summary(summary, problem);
}

}  // namespace equipde::cli
