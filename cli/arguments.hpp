// The command line, parsed into one plain struct per command.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "data/pictures/run_plot.hpp"
#include "solver/devices/communicator.hpp"
#include "solver/devices/device.hpp"

namespace equipde::cli {

/// It is looked for before the rest is parsed, since it decides whether MPI starts.
inline constexpr std::string_view independent_flag = "--independent";

struct SharedArguments {
  Device device = Device::automatic;
  int threads = 0;  ///< Zero leaves the choice to OpenMP.
  bool overwrite = false;
  bool json = false;
  std::filesystem::path output;
};

struct TrainArguments : SharedArguments {
  std::string model = "compact";
  std::optional<std::string> preset;
  std::optional<int> radius;
  std::optional<std::int64_t> steps;
  std::int64_t seed = 0;
  bool resume = false;
};

struct InspectArguments : SharedArguments {
  std::string operator_name;
};

struct InvariantsArguments : SharedArguments {
  std::string field;
  double spacing = 0;
  std::string operator_name = "learned";
  bool periodic = false;
  Precision precision = Precision::f64;
};

struct SolveArguments : SharedArguments {
  std::filesystem::path case_file;
  std::vector<std::string> overrides;
  bool resume = false;
  std::optional<double> checkpoint_seconds;
  Communicator* processes = &Communicator::alone();  ///< The processes that were started with this command.
};

struct CompareArguments : SharedArguments {
  std::filesystem::path case_file;
  std::vector<std::string> overrides;
  std::vector<std::string> operators{"learned", "learned-3x3", "fd2", "iso2", "fd4", "fd8"};
  std::optional<double> roundness;
};

struct PlotArguments : SharedArguments {
  std::filesystem::path run_file;
  PlotOptions options;
};

struct PinnArguments : SharedArguments {
  std::filesystem::path case_file;
  std::vector<std::string> overrides;
  std::int64_t seed = 0;
};

using Arguments = std::variant<TrainArguments, InspectArguments, InvariantsArguments, SolveArguments,
                               CompareArguments, PlotArguments, PinnArguments>;

/// None if help or the version was asked for, which is then printed. Throws InputError.
[[nodiscard]] std::optional<Arguments> parse_arguments(std::span<const char* const> words);

}  // namespace equipde::cli
