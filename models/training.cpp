#include "models/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "data/error.hpp"
#include "data/files/output_file.hpp"
#include "models/compact/training.hpp"
#include "models/networks/training.hpp"
#include "solver/operators/accuracy.hpp"
#include "solver/operators/operator_file.hpp"

namespace equipde {
namespace {

Json train_compact_network(const Training& training) {
  const int radius = training.radius.value_or(4);
  if (radius < 1 || radius > Stencil::max_radius) {
    throw InputError("--radius", fmt::format("{} is out of range; use 1 to {}", radius, Stencil::max_radius));
  }
  // The network's tensors are too small for a GPU to repay its launches, so `auto` means the CPU.
  const Device device = choose_device(training.device, /*cpu_seconds=*/0);
  OutputFile output(training.output, training.overwrite);

  const auto start = std::chrono::steady_clock::now();
  const auto report = [&](double done) {
    training.progress.report(done, "training");
    if (training.progress.should_stop()) throw Interrupted("training was interrupted; nothing was written");
  };
  const TrainedStencils trained = train_compact({.radius = radius,
                                                 .seed = static_cast<std::uint64_t>(training.seed),
                                                 .device = device,
                                                 .progress = report});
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

}  // namespace

Json train(const Training& training) {
  const std::vector<std::string> models{"compact", "se2-cnn", "r2-cnn"};
  if (std::ranges::count(models, training.model) == 0) {
    throw InputError("--model", unknown_choice("model", training.model, models));
  }
  if (training.seed < 0) {
    throw InputError("--seed", fmt::format("{} is negative; use 0 or more", training.seed));
  }
  if (training.model != "compact") {
    if (training.radius) {
      throw InputError("--radius", fmt::format("this is for compact; size {} with --preset", training.model));
    }
    return train_deep_network(training);
  }
  for (const auto& [option, given] : {std::pair{"--preset", training.preset.has_value()},
                                      {"--steps", training.steps.has_value()},
                                      {"--resume", training.resume}}) {
    if (given) throw InputError(option, "this is not for compact; add --model se2-cnn or --model r2-cnn");
  }
  return train_compact_network(training);
}

}  // namespace equipde
