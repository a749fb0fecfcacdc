#include "models/networks/training.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "data/base/polynomial.hpp"
#include "data/error.hpp"
#include "data/files/output_file.hpp"
#include "models/learning/optimizer.hpp"
#include "models/networks/network.hpp"
#include "models/networks/samples.hpp"
#include "solver/devices/network.hpp"
#include "solver/invariants.hpp"

namespace equipde {
namespace {

using at::Tensor;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t most_steps = 10'000'000;
constexpr std::size_t learned_invariants = 4;

// Streams below these are the initial weights'. Each step has its own, so the data need no saved state.
constexpr std::uint64_t validation_stream = 1000;
constexpr std::uint64_t first_step_stream = 1001;

/// Relative L2 error of each invariant.
Tensor relative_errors(const Tensor& predicted, const Tensor& exact) {
  return (predicted - exact).norm(2, {0, 2, 3}) / exact.norm(2, {0, 2, 3});
}

/// Returns the parameters in their new place.
NamedTensors move_to(at::Device place, DeepNetwork& network) {
  network.to(place);
  return parameters_of(network);
}

/// A network in training, with all that decides its next steps.
class Trainer {
 public:
  Trainer(const Preset& preset, std::int64_t seed, Device device)
      : preset_(preset),
        seed_(seed),
        device_(device),
        place_(prepare_torch(device)),
        network_(preset.architecture, seed),
        optimizer_(move_to(place_, network_), {preset.steps, preset.peak_rate}),
        samples_(preset.crop, network_.reach(), place_) {}

  [[nodiscard]] std::int64_t steps_done() const { return std::ssize(losses_); }
  [[nodiscard]] bool finished() const { return steps_done() >= preset_.steps; }
  [[nodiscard]] const std::vector<double>& losses() const { return losses_; }
  [[nodiscard]] const DeepNetwork& network() const { return network_; }

  void step() {
    Random random(seed_, first_step_stream + steps_done());
    const Tensor loss = batch_loss(random);
    const auto value = loss.item<double>();
    if (!std::isfinite(value)) {
      throw std::runtime_error(fmt::format("training diverged at step {}; try another seed", steps_done()));
    }
    optimizer_.descend(loss, steps_done());
    losses_.push_back(value);
    if (finished() || steps_done() % std::max<std::int64_t>(preset_.steps / 20, 50) == 0) {
      validation_steps_.push_back(static_cast<double>(steps_done()));
      std::ranges::copy(validation_errors(), std::back_inserter(validation_errors_));
    }
  }

  /// On whole polynomials that no training sees, the same for every seed.
  [[nodiscard]] std::vector<double> validation_errors() const {
    constexpr int count = 64;
    const c10::InferenceMode no_gradients;
    Random random(0, validation_stream);
    const auto [fields, exact] =
        SampleSource(paper_patch.size, network_.reach(), place_).polynomials(count, random);
    const Tensor errors = relative_errors(network_.forward(fields), exact).to(at::kCPU, at::kDouble);
    return {errors.const_data_ptr<double>(), errors.const_data_ptr<double>() + learned_invariants};
  }

  [[nodiscard]] ModelFile save() const {
    return {.kind = preset_.model,
            .weights = to_arrays(parameters_of(network_)),
            .training = {{"preset", preset_.name},
                         {"seed", seed_},
                         {"device", std::string(name_of(device_))},
                         {"steps", steps_done()},
                         {"planned_steps", preset_.steps}},
            .history = {{"loss", {{losses_.size()}, losses_}},
                        {"validation_step", {{validation_steps_.size()}, validation_steps_}},
                        {"validation_error",
                         {{validation_steps_.size(), learned_invariants}, validation_errors_}}},
            .checkpoint = finished() ? NamedArrays{} : to_arrays(optimizer_.state())};
  }

  void restore(const ModelFile& saved, const std::string& where) {
    const auto history = [&](const char* name) {
      return saved.history.contains(name) ? saved.history.at(name).values : std::vector<double>{};
    };
    losses_ = history("loss");
    validation_steps_ = history("validation_step");
    validation_errors_ = history("validation_error");
    if (losses_.empty() || validation_errors_.size() != learned_invariants * validation_steps_.size()) {
      throw InputError(where, "damaged model: its history is incomplete");
    }
    load_arrays(saved.weights, parameters_of(network_), where);
    if (!finished()) load_arrays(saved.checkpoint, optimizer_.state(), where);
  }

 private:
  /// The polynomials are so smooth that they leave the response to short waves free, and a solver needs those
  /// damped. So the Laplacian of plane waves, on noise, is also held between two bounds.
  [[nodiscard]] Tensor batch_loss(Random& random) const {
    const PolynomialSamples polynomials = samples_.polynomials(preset_.batch, random);
    const WaveSamples waves = samples_.waves(preset_.batch / 2, random);
    const auto outputs = network_.forward(at::cat({polynomials.fields, waves.fields})).split(preset_.batch);
    const Tensor laplacian = outputs[1].select(1, 1).unflatten(0, {2, -1}).sum(0);
    const Tensor excess = laplacian - laplacian.detach().clamp(waves.lowest, waves.highest);
    return relative_errors(outputs[0], polynomials.invariants).sum() +
           excess.norm() / std::sqrt(excess.numel());
  }

  Preset preset_;
  std::int64_t seed_;
  Device device_;
  at::Device place_;
  DeepNetwork network_;
  Optimizer optimizer_;
  SampleSource samples_;
  std::vector<double> losses_;
  std::vector<double> validation_steps_;
  std::vector<double> validation_errors_;
};

template <class T>
T recorded(const ModelFile& model, const char* name, const std::string& where) {
  const auto found = model.training.find(name);
  if (found == model.training.end() || !std::holds_alternative<T>(found->second)) {
    throw InputError(where, "this is not a training of se2-cnn or r2-cnn, so it cannot be resumed");
  }
  return std::get<T>(found->second);
}

/// `training`, with the preset and steps that the saved one had. Throws InputError if they contradict it.
Training continued(Training training, const ModelFile& saved) {
  const std::string where = training.output.string();
  const auto preset = recorded<std::string>(saved, "preset", where);
  const auto seed = recorded<std::int64_t>(saved, "seed", where);
  const auto steps = recorded<std::int64_t>(saved, "planned_steps", where);
  training.preset = training.preset.value_or(preset);
  training.steps = training.steps.value_or(steps);
  if (training.model != saved.kind || training.preset != preset || training.seed != seed ||
      training.steps != steps) {
    throw InputError(where,
                     fmt::format("resume it as it was started: --model {} --preset {} --seed {} --steps {}",
                                 saved.kind, preset, seed, steps));
  }
  return training;
}

Preset chosen_preset(const Training& training) {
  const std::string name = training.preset.value_or("small");
  const auto found = std::ranges::find_if(
      presets(), [&](const Preset& preset) { return preset.model == training.model && preset.name == name; });
  if (found == presets().end()) {
    throw InputError("--preset", fmt::format(R"(there is no "{}"; use small or paper)", name));
  }
  Preset preset = *found;
  preset.steps = training.steps.value_or(preset.steps);
  if (preset.steps < 1 || preset.steps > most_steps) {
    throw InputError("--steps", fmt::format("{} is out of range; use 1 to {}", preset.steps, most_steps));
  }
  return preset;
}

/// Trains to the end. The file is replaced atomically, every few seconds or as often as costs 3% of the time.
void run(Trainer& trainer, const Preset& preset, const Progress& progress,
         std::optional<OutputFile>& output) {
  constexpr Clock::duration shortest_interval = std::chrono::seconds(5);
  const std::filesystem::path path = output->path();
  Clock::time_point checkpoint_due = Clock::now() + shortest_interval;
  while (!trainer.finished()) {
    trainer.step();
    progress.report(static_cast<double>(trainer.steps_done()) / preset.steps,
                    fmt::format("loss {:.2e}", trainer.losses().back()));
    const bool stop = !trainer.finished() && progress.should_stop();
    const Clock::time_point now = Clock::now();
    if (!stop && !trainer.finished() && now < checkpoint_due) continue;
    write_model_file(output->staging_path(), trainer.save());
    output->publish();
    if (stop) {
      throw Interrupted(fmt::format("{} holds the first {} of {} steps; add --resume to go on", path.string(),
                                    trainer.steps_done(), preset.steps));
    }
    output.emplace(path, /*overwrite=*/true);
    checkpoint_due = Clock::now() + std::max(shortest_interval, 30 * (Clock::now() - now));
  }
}

}  // namespace

Json train_deep_network(const Training& training) {
  std::optional<ModelFile> saved;
  if (training.resume) saved = read_model_file(training.output);
  const Preset preset = chosen_preset(saved ? continued(training, *saved) : training);
  // The small preset's steps are too short for a GPU to repay its launches.
  const Device device =
      choose_network_device(training.device, /*cpu_seconds=*/preset.name == "small" ? 0 : 1e4);
  std::optional<OutputFile> output(std::in_place, training.output, training.overwrite || training.resume);

  const Clock::time_point start = Clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  Trainer trainer(preset, training.seed, device);
  const double build_seconds = seconds();
  if (saved) trainer.restore(*saved, training.output.string());
  const std::int64_t resumed_at = trainer.steps_done();
  run(trainer, preset, training.progress, output);

  Json errors;
  for (std::size_t n = 1; const double error : trainer.validation_errors())
    errors[invariant_names[n++]] = error;
  return {{"output", training.output.string()},
          {"model", preset.model},
          {"preset", preset.name},
          {"seed", training.seed},
          {"device", name_of(device)},
          {"weights", trainer.network().weight_count()},
          {"reach", trainer.network().reach()},
          {"steps", trainer.steps_done()},
          {"resumed_at", resumed_at},
          {"seconds", seconds()},
          {"build_seconds", build_seconds},
          {"initial_loss", trainer.losses().front()},
          {"loss", trainer.losses().back()},
          {"validation_error", errors}};
}

}  // namespace equipde
