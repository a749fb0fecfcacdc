// equipde train
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "models/library.hpp"

namespace equipde::cli {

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
  const auto number = [&](const char* key) { return summary[key].get<double>(); };
  fmt::print("Trained {0:g}x{0:g} stencils ({1:g} free weights) in {2:g} steps and {3:.1f} s on {4}.\n",
             2 * number("radius") + 1, number("free_weights"), number("steps"), number("seconds"),
             summary["device"].get<std::string>());
  fmt::print("Loss: {:.2e} from random weights, {:.2e} trained, {:.2e} on unseen polynomials.\n",
             number("initial_loss"), number("loss"), number("validation_loss"));
  fmt::print("Laplacian on waves of 4 cells or more: worst error {:.1e}, spread over directions {:.1e}.\n",
             number("lap_error"), number("lap_spread"));
  fmt::print("Certified stable, with spectral radius {:.2f}/h^2. Wrote {}.\n",
             summary["certificate"]["lap_radius"].get<double>(), arguments.output.string());
}

}  // namespace equipde::cli
