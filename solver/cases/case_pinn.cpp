#include "solver/cases/case_pinn.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "data/error.hpp"
#include "data/formats/model_file.hpp"
#include "data/settings/setting_values.hpp"
#include "solver/case_file.hpp"

namespace equipde {
namespace {

constexpr std::int64_t most_steps = 10'000'000;

const Names network_names{"group", "plain", "augmented", "symmetrized"};
const Names constraint_names{"hard", "penalty"};

template <class Choice>
void read_choice(const Setting& table, std::string_view key, Names names, Choice& choice) {
  if (const Setting* given = table.find(key))
    choice = static_cast<Choice>(std::ranges::find(names, as_choice(*given, names)) - names.begin());
}

PinnOptions::Range read_range(const Setting& range, std::span<const Unknown> unknowns) {
  const auto unknown = std::ranges::find(unknowns, range.key, &Unknown::name);
  if (unknown == unknowns.end()) {
    std::vector<std::string> names(unknowns.size());
    std::ranges::transform(unknowns, names.begin(), &Unknown::name);
    throw InputError(range.where, unknown_choice("field", range.key, names));
  }
  constexpr std::string_view expected = "[low, high], with low < high";
  const auto ends = as_list(range, expected, 2);
  const double low = as_number(ends[0]);
  const double high = as_number(ends[1]);
  if (low >= high) refuse(range, expected);
  if (unknown->is_positive && low < 0) refuse(range, "at least 0, since the field is positive");
  return {range.key, low, high};
}

}  // namespace

PinnOptions read_pinn_options(const Setting& table, std::span<const Unknown> unknowns) {
  check_keys(table, {"network", "channels", "layers", "steps", "seconds", "walls", "initial", "conservation",
                     "positivity", "penalty_weight", "range", "tolerance"});
  PinnOptions options;
  read_choice(table, "network", network_names, options.network);
  read_choice(table, "walls", constraint_names, options.walls);
  read_choice(table, "initial", constraint_names, options.initial);
  read_choice(table, "conservation", constraint_names, options.conservation);
  read_choice(table, "positivity", constraint_names, options.positivity);
  if (const Setting* channels = table.find("channels")) {
    options.channels = as_integer(*channels, 4, most_pinn_channels);
    if (*options.channels % 4 != 0) refuse(*channels, "a multiple of 4, the number of orientations");
  }
  if (const Setting* layers = table.find("layers")) options.layers = as_integer(*layers, 2, most_pinn_layers);
  if (const Setting* steps = table.find("steps")) options.steps = as_integer(*steps, 1, most_steps);
  if (const Setting* seconds = table.find("seconds")) options.seconds = as_positive(*seconds);
  if (const Setting* weight = table.find("penalty_weight")) options.penalty_weight = as_positive(*weight);
  if (const Setting* tolerance = table.find("tolerance")) options.tolerance = as_positive(*tolerance);
  if (const Setting* ranges = table.find("range")) {
    for (const Setting& range : as_table(*ranges)) options.ranges.push_back(read_range(range, unknowns));
  }
  return options;
}

std::string_view name_of(PinnOptions::Network network) {
  return network_names.begin()[static_cast<int>(network)];
}

std::string_view name_of(PinnOptions::Constraint constraint) {
  return constraint_names.begin()[static_cast<int>(constraint)];
}

std::vector<std::filesystem::path> pinn_input_files(const Case& problem,
                                                    const std::filesystem::path& case_file) {
  std::vector<std::filesystem::path> files = input_files(problem, case_file);
  const std::filesystem::path model = problem.folder / problem.operator_name.value;
  if (!std::filesystem::is_regular_file(model) || read_model_file(model).kind == "pinn")
    std::erase(files, model);
  return files;
}

}  // namespace equipde
