// equipde train: trains the compact network, folds it, and saves it if it can be certified.
#include <fmt/core.h>

#include <chrono>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "data/error.hpp"
#include "data/output_file.hpp"
#include "models/library.hpp"
#include "solver/accuracy.hpp"
#include "solver/operator_file.hpp"

namespace equipde::cli {
namespace {

void validate(const TrainArguments& arguments) {
  if (arguments.model != "compact") {
    throw InputError("--model", fmt::format("{} is not available; use compact", arguments.model));
  }
  if (arguments.radius < 1 || arguments.radius > Stencil::max_radius) {
    throw InputError("--radius",
                     fmt::format("{} is out of range; use 1 to {}", arguments.radius, Stencil::max_radius));
  }
  if (arguments.seed < 0)
    throw InputError("--seed", fmt::format("{} is negative; use 0 or more", arguments.seed));
}

TrainedStencils train(const TrainArguments& arguments, Device device) {
  ProgressBar bar;
  return load_models().train_compact({.radius = arguments.radius,
                                      .seed = static_cast<std::uint64_t>(arguments.seed),
                                      .device = device,
                                      .progress = [&](double done) { bar.update(done, "training"); }});
}

}  // namespace

void run(const TrainArguments& arguments) {
  validate(arguments);
  // The network's tensors are too small for a GPU to repay its launches, so `auto` means the CPU.
  const Device device = choose_device(arguments.device, /*cpu_seconds=*/0);
  OutputFile output(arguments.output, arguments.overwrite);

  const auto start = std::chrono::steady_clock::now();
  const TrainedStencils trained = train(arguments, device);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  const Certificate certificate = save_operator(output.staging_path(), trained.stencils,
                                                {{"seed", arguments.seed},
                                                 {"device", std::string(name_of(device))},
                                                 {"steps", trained.steps},
                                                 {"loss", trained.final_loss},
                                                 {"validation_loss", trained.validation_loss}});
  output.publish();

  const Accuracy laplacian = laplacian_accuracy(trained.stencils.lap, /*shortest_wave=*/4);
  if (arguments.json) {
    Json bounds;
    for (const auto& [name, entry] : certificate_entries) bounds[name] = certificate.*entry;
    print_json({{"output", arguments.output.string()},
                {"model", arguments.model},
                {"radius", arguments.radius},
                {"seed", arguments.seed},
                {"device", name_of(device)},
                {"free_weights", trained.weight_count},
                {"steps", trained.steps},
                {"seconds", seconds},
                {"initial_loss", trained.initial_loss},
                {"loss", trained.final_loss},
                {"validation_loss", trained.validation_loss},
                {"lap_error", laplacian.error},
                {"lap_spread", laplacian.spread},
                {"certificate", bounds}});
    return;
  }
  fmt::print("Trained {0}x{0} stencils ({1} free weights) in {2} steps and {3:.1f} s on {4}.\n",
             2 * arguments.radius + 1, trained.weight_count, trained.steps, seconds, name_of(device));
  fmt::print("Loss: {:.2e} from random weights, {:.2e} trained, {:.2e} on unseen polynomials.\n",
             trained.initial_loss, trained.final_loss, trained.validation_loss);
  fmt::print("Laplacian on waves of 4 cells or more: worst error {:.1e}, spread over directions {:.1e}.\n",
             laplacian.error, laplacian.spread);
  fmt::print("Certified stable, with spectral radius {:.2f}/h^2. Wrote {}.\n", certificate.lap_radius,
             arguments.output.string());
}

}  // namespace equipde::cli
