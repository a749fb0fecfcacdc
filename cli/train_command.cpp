// equipde train
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "models/library.hpp"

namespace equipde::cli {
namespace {

void print_compact(const Json& summary) {
  const auto number = [&](const char* key) { return summary[key].get<double>(); };
  fmt::print("Trained {0:g}x{0:g} stencils ({1:g} free weights) in {2:g} steps and {3:.1f} s on {4}.\n",
             2 * number("radius") + 1, number("free_weights"), number("steps"), number("seconds"),
             summary["device"].get<std::string>());
  fmt::print("Loss: {:.2e} from random weights, {:.2e} trained, {:.2e} on unseen polynomials.\n",
             number("initial_loss"), number("loss"), number("validation_loss"));
  fmt::print("Laplacian on waves of 4 cells or more: worst error {:.1e}, spread over directions {:.1e}.\n",
             number("lap_error"), number("lap_spread"));
  fmt::print("Certified stable, with spectral radius {:.2f}/h^2. Wrote {}.\n",
             summary["certificate"]["lap_radius"].get<double>(), summary["output"].get<std::string>());
}

void print_deep(const Json& summary) {
  const auto text = [&](const char* key) { return summary[key].get<std::string>(); };
  const auto count = [&](const char* key) { return summary[key].get<std::int64_t>(); };
  if (count("resumed_at") > 0)
    fmt::print("Resumed after step {} of {}.\n", count("resumed_at"), count("steps"));
  fmt::print("Trained {} ({} preset, {} weights) for {} steps in {:.1f} s on {}.\n", text("model"),
             text("preset"), count("weights"), count("steps") - count("resumed_at"),
             summary["seconds"].get<double>(), text("device"));
  fmt::print("Loss: {:.2e} from random weights, {:.2e} trained. Relative L2 error on unseen polynomials:\n",
             summary["initial_loss"].get<double>(), summary["loss"].get<double>());
  for (const auto& [name, error] : summary["validation_error"].items()) {
    fmt::print("  {:<15}{:6.2f}%\n", name, 100 * error.get<double>());
  }
  fmt::print("It has no stability certificate. Wrote {}.\n", text("output"));
}

}  // namespace

void run(const TrainArguments& arguments) {
  ProgressBar bar;
  const Json summary = load_models().train({.model = arguments.model,
                                            .preset = arguments.preset,
                                            .radius = arguments.radius,
                                            .steps = arguments.steps,
                                            .seed = arguments.seed,
                                            .device = arguments.device,
                                            .output = arguments.output,
                                            .overwrite = arguments.overwrite,
                                            .resume = arguments.resume,
                                            .progress = bar.progress()});
  bar.clear();
  if (arguments.json) return print_json(summary);
  (summary.contains("certificate") ? print_compact : print_deep)(summary);
}

}  // namespace equipde::cli
