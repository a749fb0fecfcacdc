#include "cli/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>

#include "data/error.hpp"

namespace equipde::cli {
namespace {

constexpr int max_threads = 1024;

template <class Enum>
void add_choice(CLI::App& command, const std::string& name, Enum& target,
                const std::map<std::string, Enum>& choices, const std::string& help) {
  auto* option = command.add_option_function<std::string>(
      name, [&target, choices](const std::string& word) { target = choices.at(word); }, help);
  option->check(CLI::IsMember(choices));
  for (const auto& [word, value] : choices) {
    if (value == target) option->default_str(word);
  }
}

void add_json(CLI::App& command, SharedArguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the summary as one JSON object");
}

/// The options of every command that computes and writes something.
void add_shared(CLI::App& command, SharedArguments& arguments, const std::string& output_name) {
  command.add_option("-o,--output", arguments.output, "Where to write")->required()->type_name(output_name);
  command.add_flag("--overwrite", arguments.overwrite, "Replace the output if it exists");
  add_choice(command, "--device", arguments.device,
             {{"auto", Device::automatic}, {"cpu", Device::cpu}, {"cuda", Device::cuda}}, "Where to compute");
  command.add_option("--threads", arguments.threads, "CPU threads (default: all cores)")
      ->default_str("")
      ->check(CLI::Range(1, max_threads));
  add_json(command, arguments);
}

void add_case(CLI::App& command, std::filesystem::path& file, std::vector<std::string>& overrides) {
  command.add_option("case", file, "The case file")->required()->type_name("CASE.toml");
  command.add_option("--set", overrides, "Override a key of the case file, as in solver.operator=fd2")
      ->type_name("KEY=VALUE")
      ->default_str("")
      ->allow_extra_args(false);
}

void declare(CLI::App& command, TrainArguments& arguments) {
  command.add_option("--model", arguments.model, "The network: compact, se2-cnn or r2-cnn");
  command.add_option("--preset", arguments.preset, "Size of se2-cnn or r2-cnn: small (the default) or paper");
  command.add_option("--steps", arguments.steps,
                     "Training steps of se2-cnn or r2-cnn, in place of the preset's");
  command.add_flag("--resume", arguments.resume, "Continue an interrupted training of se2-cnn or r2-cnn");
  command.add_option("--radius", arguments.radius,
                     "Radius of compact's stencils: 1 gives 3x3, 4 (the default) 9x9");
  command.add_option("--seed", arguments.seed, "Seed of the training data and the initial weights");
  add_shared(command, arguments, "MODEL.h5");
}

void declare(CLI::App& command, InspectArguments& arguments) {
  command.add_option("operator", arguments.operator_name, "A built-in operator or a model file")->required();
  add_json(command, arguments);
}

void declare(CLI::App& command, InvariantsArguments& arguments) {
  command.add_option("field", arguments.field, "A .npy, .csv or .png file, or FILE.h5:/dataset")->required();
  command.add_option("--spacing", arguments.spacing, "Distance between cells")->required()->default_str("");
  command.add_option("--operator", arguments.operator_name, "A built-in operator or a model file");
  command.add_flag("--periodic", arguments.periodic, "Wrap around at the edges instead of extrapolating");
  add_choice(command, "--precision", arguments.precision, {{"f32", Precision::f32}, {"f64", Precision::f64}},
             "Precision of the arithmetic");
  add_shared(command, arguments, "OUT.h5");
}

void declare(CLI::App& command, SolveArguments& arguments) {
  add_case(command, arguments.case_file, arguments.overrides);
  command.add_flag("--resume", arguments.resume, "Continue the run in the output, also to a later end");
  command
      .add_option("--checkpoint-every", arguments.checkpoint_seconds,
                  "Time between checkpoints (default: as often as costs little)")
      ->type_name("SECONDS")
      ->check(CLI::NonNegativeNumber);
  add_shared(command, arguments, "RUN.h5");
}

void declare(CLI::App& command, CompareArguments& arguments) {
  add_case(command, arguments.case_file, arguments.overrides);
  command.add_option("--operators", arguments.operators, "Built-in operators or model files")
      ->type_name("OP,OP,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--roundness", arguments.roundness,
                  "Also measure how round the first field's contour at this value is")
      ->type_name("LEVEL");
  add_shared(command, arguments, "FOLDER");
}

void declare(CLI::App& command, PlotArguments& arguments) {
  command.add_option("run", arguments.run_file, "A run file")->required()->type_name("RUN.h5");
  PlotOptions& options = arguments.options;
  command.add_option("--field", options.fields, "Draw these fields (default: all fields and series)")
      ->type_name("NAME,...")
      ->default_str("")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--series", options.charts,
                  "Draw these probes or integrals in one chart; repeat it for more charts")
      ->type_name("NAME,...")
      ->default_str("")
      ->allow_extra_args(false);
  command.add_option("--time", options.time, "Draw the frame nearest to this time (default: the last)")
      ->excludes(
          command.add_option("--frame", options.frame, "Draw this frame: 0 is the first, -1 the last"));
  command
      .add_option("--range", options.range,
                  "Values at the ends of the colour bar (default: the least and greatest)")
      ->type_name("LOW,HIGH")
      ->delimiter(',');
  command.add_option("--colormap", options.colour_map,
                     "viridis, magma, gray, or coolwarm, which is centred on zero");
  command
      .add_option("--contours", options.contours,
                  "Draw contours at these values (default: at the colour bar's ticks)")
      ->type_name("LEVEL,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(command.add_flag_callback(
          "--no-contours", [&options] { options.contours.emplace(); }, "Draw no contours"));
  command.add_option("--arrows", options.arrows, "Draw this vector's arrows over each field")
      ->type_name("NAME");
  command
      .add_option("--line", options.lines,
                  "Draw each field's profile along this line; repeat it for more lines")
      ->type_name("X0,Y0,X1,Y1")
      ->default_str("")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--size", options.size,
                     "Pixels along the longer side of a field (default: 512, or 768 for one alone)");
  command.add_option("--fps", options.fps, "Frames per second of a movie");
  command.add_option("--max-frames", options.max_frames,
                     "A movie of a longer run takes this many, evenly spaced");
  add_shared(command, arguments, "PICTURE.png|MOVIE.gif");
}

void declare(CLI::App& command, PinnArguments& arguments) {
  add_case(command, arguments.case_file, arguments.overrides);
  command.add_option("--seed", arguments.seed, "Seed of the training fields and the initial weights");
  add_shared(command, arguments, "MODEL.h5");
}

/// Declares a command that, if it is the one given, leaves its arguments in `chosen`.
template <class CommandArguments>
void add_command(CLI::App& program, const std::string& name, const std::string& help,
                 std::optional<Arguments>& chosen) {
  const auto arguments = std::make_shared<CommandArguments>();
  CLI::App& command = *program.add_subcommand(name, help);
  declare(command, *arguments);
  command.add_flag(std::string(independent_flag))
      ->description("Under mpirun, let each process do a job of its own");
  command.callback([arguments, &chosen] { chosen = *arguments; });
}

/// CLI11's message, unless a misspelt command or option is the likelier cause.
std::string explain(const CLI::App& program, const CLI::ParseError& error) {
  const std::vector<CLI::App*> given = program.get_subcommands();
  const CLI::App& level = given.empty() ? program : *given.front();
  const std::vector<std::string> unknown = level.remaining();
  std::vector<std::string> valid;
  if (given.empty()) {
    for (const CLI::App* command : program.get_subcommands({})) valid.push_back(command->get_name());
    if (unknown.empty()) return fmt::format("give a command ({}), or --help", fmt::join(valid, ", "));
    return unknown_choice("command", unknown.front(), valid);
  }
  if (!unknown.empty() && unknown.front().starts_with("--")) {
    for (const CLI::Option* option : level.get_options()) valid.push_back(option->get_name());
    return unknown_name("option", unknown.front().substr(0, unknown.front().find('=')), valid);
  }
  return fmt::format("{}; see `equipde {} --help`", error.what(), level.get_name());
}

}  // namespace

std::optional<Arguments> parse_arguments(std::span<const char* const> words) {
  CLI::App program("Solves PDEs with learned, rotation-equivariant differential operators.", "equipde");
  program.set_version_flag("--version", "equipde " EQUIPDE_VERSION);
  program.require_subcommand(1);
  program.option_defaults()->always_capture_default();

  std::optional<Arguments> chosen;
  add_command<TrainArguments>(program, "train", "Train a network on random polynomials", chosen);
  add_command<InspectArguments>(program, "inspect", "Print an operator's certificate and accuracy", chosen);
  add_command<InvariantsArguments>(program, "invariants", "Evaluate the five invariants of a field", chosen);
  add_command<SolveArguments>(program, "solve", "Solve a case and save its frames", chosen);
  add_command<CompareArguments>(program, "compare", "Solve a case with several operators", chosen);
  add_command<PlotArguments>(program, "plot", "Draw a run as a picture or a movie", chosen);
  add_command<PinnArguments>(program, "pinn", "Train a network that takes a case's time step", chosen);

  try {
    program.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    program.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain(program, error));
  }
  return chosen;
}

}  // namespace equipde::cli
