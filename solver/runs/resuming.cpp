#include "solver/runs/resuming.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "data/base/checksum.hpp"
#include "data/error.hpp"
#include "data/settings/settings.hpp"
#include "solver/case_file.hpp"
#include "solver/cases/case_data.hpp"
#include "solver/cases/case_tables.hpp"

namespace equipde {
namespace {

/// Times that differ by less than this share are one frame.
constexpr double round_off = 1e-12;

const std::string aliases_prefix = "aliases of ";

/// So that 1 and 1.0 read alike.
void use_floats(Setting& setting) {
  if (const auto* integer = std::get_if<std::int64_t>(&setting.value)) {
    setting.value = static_cast<double>(*integer);
  } else if (auto* list = std::get_if<Setting::List>(&setting.value)) {
    std::ranges::for_each(list->items, use_floats);
  } else if (auto* table = std::get_if<Setting::Table>(&setting.value)) {
    std::ranges::for_each(table->entries, use_floats);
  }
}

void add_values(const Setting& setting, NamedLines& lines) {
  if (const auto* table = std::get_if<Setting::Table>(&setting.value)) {
    for (const Setting& entry : table->entries) add_values(entry, lines);
  } else {
    lines[setting.path] = inline_toml(setting);
  }
}

/// Row by row, so that the sum does not depend on how the rows are shared out.
void add_data(const std::string& key, const FormulaOrFile& data, const Block& block, NamedLines& lines) {
  if (!data.file) return;
  const Field cells = read_cells_with_gaps(data, block);
  std::vector<std::uint32_t> sums;
  for (int y = block.own.begin; y < block.own.end; ++y)
    sums.push_back(checksum(std::as_bytes(std::span(FieldView(cells).row(y), cells.nx))));
  sums = block.processes.joined<std::uint32_t>(sums);
  lines[key + ".file"] = fmt::format("data with crc32 {:08x}", checksum(std::as_bytes(std::span(sums))));
}

/// The keys that count alike whether their default is written out or not.
NamedLines choices_of(const Case& problem) {
  return {{"time.scheme", problem.time.scheme == Scheme::euler ? "euler" : "auto"},
          {"time.tolerance", fmt::to_string(problem.time.tolerance)},
          {"solver.precision", problem.precision == Precision::f32 ? "f32" : "f64"},
          {"solver.seed", fmt::to_string(problem.seed)},
          {"solver.operator", problem.operator_name.value}};
}

std::set<std::string> aliases_of(const std::string& key, const NamedLines& lines) {
  if (!lines.contains(key)) return {"default"};
  const auto found = lines.find(aliases_prefix + key);
  std::istringstream words(found != lines.end() ? found->second : "");
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

NamedLines settings_of(const Case& problem, const Operator& used, Communicator& processes) {
  const Block block(problem.grid, processes);
  Setting root = parse_settings(problem.text, "case");
  use_floats(root);
  NamedLines lines;
  add_values(root, lines);
  std::erase_if(lines, [](const auto& line) {
    const std::string& key = line.first;
    return key == "time.end" || key == "time.frames" || key == "time.times" || key.starts_with("pinn.");
  });

  const NamedLines defaults = choices_of({});
  for (const auto& [key, value] : choices_of(problem)) {
    lines[key] = value;
    if (value == defaults.at(key)) lines[aliases_prefix + key] = "default ";
  }
  lines["solver.operator"] = "weights " + used.identity.substr(used.identity.rfind(" (") + 1);
  if (used.file.empty()) lines[aliases_prefix + "solver.operator"] += problem.operator_name.value;

  for (const Parameter& parameter : problem.parameters)
    add_data("parameters." + parameter.name, parameter.formula, block, lines);
  for (const Table& table : problem.tables) {
    if (!table.file) continue;
    const std::vector<double> numbers = numbers_of(table);
    lines["tables." + table.name + ".file"] =
        fmt::format("data with crc32 {:08x}", checksum(std::as_bytes(std::span(numbers))));
  }
  for (const Unknown& unknown : problem.unknowns) {
    lines["the order of fields"] += unknown.name + " ";
    std::string key = "fields." + unknown.name + ".initial";
    add_data(key, unknown.initial, block, lines);
    key += '_';
    for (const FormulaOrFile& derivative : unknown.initial_derivatives)
      add_data(key += 't', derivative, block, lines);
  }
  for (const auto& name : series_names(problem)) lines["the order of series"] += name.value + " ";
  return lines;
}

void require_same_settings(const NamedLines& saved, const NamedLines& given, const std::string& run) {
  NamedLines either = saved;
  either.insert(given.begin(), given.end());
  for (const auto& line : either) {
    const std::string& key = line.first;
    const auto value_in = [&](const NamedLines& lines) {
      return lines.contains(key) ? lines.at(key) : "not set";
    };
    if (key.starts_with(aliases_prefix) || value_in(saved) == value_in(given)) continue;
    const std::set<std::string> aliases = aliases_of(key, saved);
    if (std::ranges::find_first_of(aliases, aliases_of(key, given)) != aliases.end()) continue;
    throw InputError(
        run, fmt::format("cannot resume, since {} was {:.80} and is now {:.80}; only the end and later "
                         "frames may change",
                         key, value_in(saved), value_in(given)));
  }
}

Case continued(Case problem, const std::vector<double>& kept, const std::string& run) {
  std::vector<double>& frames = problem.time.frames;
  if (frames.back() < kept.back() * (1 - round_off)) {
    throw InputError(
        run, fmt::format("cannot resume to t = {}, since the run has saved or begun the frame at t = {}; "
                         "set time.end to that or later",
                         frames.back(), kept.back()));
  }
  std::vector<double> joined = kept;
  joined.insert(joined.end(), std::ranges::upper_bound(frames, kept.back() * (1 + round_off)), frames.end());
  if (joined == frames) return problem;

  frames = std::move(joined);
  Setting root = parse_settings(problem.text, "case");
  std::erase_if(std::get<Setting::Table>(root.find("time")->value).entries,
                [](const Setting& entry) { return entry.key == "frames"; });
  assign(root, fmt::format("time.end={}", frames.back()));
  assign(root, fmt::format("time.times=[{}]", fmt::join(frames, ", ")));
  problem.text = to_toml(root);
  return problem;
}

}  // namespace equipde
