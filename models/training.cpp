#include "models/training.hpp"

#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "data/error.hpp"
#include "data/output_file.hpp"
#include "models/compact/training.hpp"
#include "solver/accuracy.hpp"
#include "solver/operator_file.hpp"

namespace equipde {

Json train(const Training& training) {
  const int radius = training.radius.value_or(4);
  if (training.model != "compact") {
    throw InputError("--model", fmt::format("{} is not available; use compact", training.model));
  }
  if (radius < 1 || radius > Stencil::max_radius) {
    throw InputError("--radius", fmt::format("{} is out of range; use 1 to {}", radius, Stencil::max_radius));
  }
  if (training.seed < 0)
    throw InputError("--seed", fmt::format("{} is negative; use 0 or more", training.seed));
  // The network's tensors are too small for a GPU to repay its launches, so `auto` means the CPU.
  const Device device = choose_device(training.device, /*cpu_seconds=*/0);
  OutputFile output(training.output, training.overwrite);

  const auto start = std::chrono::steady_clock::now();
  const TrainedStencils trained =
      train_compact({.radius = radius,
                     .seed = static_cast<std::uint64_t>(training.seed),
                     .device = device,
                     .progress = [&](double done) { training.progress.report(done, "training"); }});
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  const Certificate certificate = save_operator(output.staging_path(), trained.stencils,
                                                {{"seed", training.seed},
                                                 {"device", std::string(name_of(device))},
                                                 {"steps", trained.steps},
                                                 {"loss", trained.final_loss},
                                                 {"validation_loss", trained.validation_loss}});
  output.publish();

  const Accuracy laplacian = laplacian_accuracy(trained.stencils.lap, /*shortest_wave=*/4);
  Json bounds;
  for (const auto& [name, entry] : certificate_entries) bounds[name] = certificate.*entry;
  return {{"output", training.output.string()},
          {"model", training.model},
          {"radius", radius},
          {"seed", training.seed},
          {"device", name_of(device)},
          {"free_weights", trained.weight_count},
          {"steps", trained.steps},
          {"seconds", seconds},
          {"initial_loss", trained.initial_loss},
          {"loss", trained.final_loss},
          {"validation_loss", trained.validation_loss},
          {"lap_error", laplacian.error},
          {"lap_spread", laplacian.spread},
          {"certificate", bounds}};
}

}  // namespace equipde
