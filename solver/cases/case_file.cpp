#include "solver/case_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <set>

#include "data/error.hpp"
#include "data/files/input_file.hpp"
#include "data/settings/setting_values.hpp"
#include "solver/case_grid.hpp"
#include "solver/cases/case_fields.hpp"
#include "solver/cases/case_pinn.hpp"
#include "solver/cases/case_tables.hpp"
#include "solver/cases/case_units.hpp"
#include "solver/cases/case_values.hpp"
#include "solver/expressions/parser.hpp"
#include "solver/operator.hpp"

namespace equipde {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr int max_frames = 100'000;
constexpr double least_tolerance = 1e-14;
constexpr double most_tolerance = 0.1;

/// Works from the decimal digits of `end` in extended precision, so that the third of ten frames to 0.1 is at
/// 0.03 and not 0.030000000000000006.
std::vector<double> even_frames(double end, int count) {
  const std::string digits = fmt::format("{}", end);
  long double precise_end = end;
  std::from_chars(digits.data(), digits.data() + digits.size(), precise_end);
  std::vector<double> frames(count, end);
  for (int k = 1; k < count; ++k) frames[k - 1] = static_cast<double>(precise_end * k / count);
  return frames;
}

std::vector<double> listed_frames(const Setting& times, double end) {
  const auto items = as_list(times, "a list of times");
  if (items.size() > max_frames) refuse(times, fmt::format("at most {} times", max_frames));
  std::vector<double> frames;
  for (const Setting& item : items) {
    const double time = as_number(item);
    if (time < 0 || time > end) refuse(item, fmt::format("between 0 and time.end = {}", end));
    if (!frames.empty() && time <= frames.back()) refuse(times, "ascending");
    frames.push_back(time);
  }
  std::erase(frames, 0.0);  // The initial state is always saved.
  if (frames.empty() || frames.back() < end) frames.push_back(end);
  return frames;
}

Timing read_timing(Setting& section) {
  check_keys(section, {"end", "frames", "times", "scheme", "tolerance", "dt", "steady", "units"});
  Timing timing;
  const double end = as_positive(required(section, "end"));
  const Setting* frames = one_of(section, "frames", "times");
  if (frames != nullptr && frames->key == "times") {
    timing.frames = listed_frames(*frames, end);
  } else {
    timing.frames = even_frames(end, frames != nullptr ? as_integer(*frames, 1, max_frames) : 10);
  }
  if (const Setting* scheme = section.find("scheme")) {
    timing.scheme = as_choice(*scheme, {"auto", "euler"}) == "auto" ? Scheme::automatic : Scheme::euler;
  }
  if (const Setting* tolerance = section.find("tolerance")) {
    timing.tolerance = as_number(*tolerance);
    if (timing.tolerance < least_tolerance || timing.tolerance > most_tolerance) {
      refuse(*tolerance, fmt::format("between {} and {}", least_tolerance, most_tolerance));
    }
  }
  if (const Setting* dt = section.find("dt")) timing.dt = {as_positive(*dt), dt->where};
  if (const Setting* steady = section.find("steady")) timing.steady = as_positive(*steady);
  return timing;
}

void read_solver(Setting& section, Case& problem) {
  check_keys(section, {"operator", "precision", "seed"});
  if (Setting* name = section.find("operator")) {
    if (name->where == assigned_where) name->value = anchored_to_working_folder(as_text(*name));
    problem.operator_name = {as_text(*name), name->where};
  }
  if (const Setting* precision = section.find("precision")) {
    problem.precision = as_choice(*precision, {"f64", "f32"}) == "f64" ? Precision::f64 : Precision::f32;
  }
  if (const Setting* seed = section.find("seed")) {
    problem.seed = as_integer(*seed, 0, std::numeric_limits<std::int64_t>::max());
  }
}

Probe read_probe(const Setting& point, const Grid& grid) {
  const auto coordinates = as_list(point, "a point [x, y]", 2);
  const auto within = [&](const Setting& coordinate, const GridAxis& axis, char name) {
    const double value = as_number(coordinate);
    const double high = axis.low + axis.cells * grid.spacing;
    const double round_off = 1e-9 * (high - axis.low);
    if (value < axis.low - round_off || value > high + round_off) {
      throw InputError(
          point.where,
          fmt::format(R"(probe "{}" is outside the grid: {} = {} is not between {:.10g} and {:.10g})",
                      point.key, name, value, axis.low, high));
    }
    return value;
  };
  return {point.key, within(coordinates[0], grid.x, 'x'), within(coordinates[1], grid.y, 'y'), point.where};
}

/// The names must suit HDF5 and netCDF, and differ.
void check_series_names(const Case& problem) {
  std::set<std::string> taken{"t"};
  for (const auto& [name, where] : series_names(problem)) {
    const auto is_plain = [](unsigned char c) {
      return c > 127 || std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
    };
    if (name.empty() || name[0] == '-' || name[0] == '.' || !std::ranges::all_of(name, is_plain)) {
      throw InputError(
          where,
          fmt::format(R"("{}" cannot name a series in the run file; use letters, digits and _)", name));
    }
    if (!taken.insert(name).second) {
      throw InputError(where,
                       fmt::format("the run file already has a /series/{}; choose another name", name));
    }
  }
}

void add_names(const Setting& setting, std::set<std::string, std::less<>>& names) {
  if (const auto* text = std::get_if<std::string>(&setting.value)) {
    for (const std::string_view name : Parser::variables_in(*text)) names.emplace(name);
  } else if (const auto* list = std::get_if<Setting::List>(&setting.value)) {
    for (const Setting& item : list->items) add_names(item, names);
  } else if (const auto* table = std::get_if<Setting::Table>(&setting.value)) {
    for (const Setting& entry : table->entries) {
      if (entry.key != "file") add_names(entry, names);
    }
  }
}

/// Setting a parameter that nothing uses would change nothing, and is most likely a slip.
void check_assigned_parameters(const Case& problem, const Setting& root) {
  std::set<std::string, std::less<>> used;
  for (const char* section : {"parameters", "fields", "integrals", "flows"}) {
    if (const Setting* formulas = root.find(section)) add_names(*formulas, used);
  }
  if (const Setting* domain = required(root, "grid").find("domain")) add_names(*domain, used);
  std::vector<std::string> in_use;
  for (const Parameter& parameter : problem.parameters) {
    if (used.contains(parameter.name)) in_use.push_back(parameter.name);
  }
  for (const auto& [name, formula] : problem.parameters) {
    if (formula.where != assigned_where || used.contains(name)) continue;
    throw InputError(formula.where, fmt::format(R"(no formula uses the parameter "{:.64}"{})", name,
                                                suggestion(name, in_use)));
  }
}

}  // namespace

Case parse_case(std::string_view text, const fs::path& file, std::span<const std::string> overrides) {
  Setting root = parse_settings(text, file);
  for (const std::string& assignment : overrides) assign(root, assignment);
  check_keys(root, {"grid", "parameters", "tables", "fields", "time", "solver", "probes", "integrals",
                    "flows", "pinn"});

  Case problem{.folder = file.parent_path(), .grid = read_grid(required(root, "grid"))};
  if (const Setting* domain = required(root, "grid").find("domain")) problem.domain = read_formula(*domain);
  if (const Setting* geometry = required(root, "grid").find("geometry")) {
    problem.is_axisymmetric = as_choice(*geometry, {"plane", "axisymmetric"}) == "axisymmetric";
    if (problem.is_axisymmetric && (problem.grid.x.low < 0 || problem.grid.x.periodic))
      throw InputError(geometry->where,
                       "x is the radius of an axisymmetric body, so it cannot be negative or periodic");
  }
  if (Setting* parameters = root.find("parameters")) {
    for (Setting& entry : as_table(*parameters)) {
      problem.parameters.push_back({entry.key, read_formula_or_file(entry, problem.folder)});
    }
  }
  if (Setting* tables = root.find("tables")) {
    for (Setting& entry : as_table(*tables)) problem.tables.push_back(read_table(entry, problem.folder));
  }
  Setting* fields = root.find("fields");
  if (fields == nullptr || as_table(*fields).empty()) {
    throw InputError(root.where, "there is no field; add [fields.u] with an equation and an initial state");
  }
  for (Setting& entry : as_table(*fields)) {
    std::ranges::move(read_unknowns(entry, problem), std::back_inserter(problem.unknowns));
  }
  if (std::ranges::all_of(problem.unknowns, &Unknown::is_defined))
    throw InputError(problem.unknowns.front().equation.where,
                     fmt::format(R"(no field evolves; give one an equation such as "{}_t = ...")",
                                 as_table(*fields).front().key));
  problem.time = read_timing(required(root, "time"));
  problem.length_units = read_units(required(root, "grid"));
  problem.time_units = read_units(required(root, "time"));
  problem.operator_name.where = root.where;
  if (Setting* solver = root.find("solver")) read_solver(*solver, problem);
  if (const Setting* probes = root.find("probes")) {
    for (const Setting& entry : as_table(*probes)) problem.probes.push_back(read_probe(entry, problem.grid));
  }
  if (const Setting* integrals = root.find("integrals")) {
    for (const Setting& entry : as_table(*integrals))
      problem.integrals.push_back({entry.key, read_formula(entry)});
  }
  if (const Setting* flows = root.find("flows")) {
    for (const Setting& entry : as_table(*flows)) problem.integrals.push_back(read_flow(entry, problem));
  }
  if (Setting* pinn = root.find("pinn")) {
    one_of(*pinn, "steps", "seconds");
    problem.pinn = read_pinn_options(*pinn, problem.unknowns);
  }
  check_series_names(problem);
  check_assigned_parameters(problem, root);
  problem.text = overrides.empty() ? std::string(text) : to_toml(root);
  return problem;
}

Case read_case(const fs::path& file, std::span<const std::string> overrides) {
  return parse_case(read_bytes(file, max_file_bytes), file, overrides);
}

std::vector<Located<std::string>> series_names(const Case& problem) {
  std::vector<Located<std::string>> names;
  for (const Probe& probe : problem.probes) {
    for (const Unknown& unknown : problem.unknowns)
      names.push_back({probe.name + "_" + unknown.name, probe.where});
  }
  for (const Integral& integral : problem.integrals) names.push_back({integral.name, integral.formula.where});
  return names;
}

std::vector<Located<fs::path>> data_files(const Case& problem) {
  std::vector<Located<fs::path>> files;
  const auto add = [&](const FormulaOrFile& data) {
    if (data.file) files.push_back({data.file->file, data.where});
  };
  for (const Parameter& parameter : problem.parameters) add(parameter.formula);
  for (const Table& table : problem.tables) {
    if (table.file) files.push_back({table.file->path, table.where});
  }
  for (const Unknown& unknown : problem.unknowns) {
    add(unknown.initial);
    std::ranges::for_each(unknown.initial_derivatives, add);
  }
  return files;
}

std::vector<fs::path> input_files(const Case& problem, const fs::path& case_file) {
  std::vector<fs::path> files{case_file, problem.folder / problem.operator_name.value};
  for (const auto& data : data_files(problem)) files.push_back(data.value);
  return files;
}

std::string anchored_to_working_folder(const std::string& operator_name) {
  const std::vector<std::string> builtins = builtin_operator_names();
  if (std::ranges::find(builtins, operator_name) != builtins.end()) return operator_name;
  const fs::path file(operator_name);
  std::error_code ignored;
  const bool is_file = file.has_extension() || file.has_parent_path() || fs::exists(file, ignored);
  return is_file ? fs::absolute(file).string() : operator_name;
}

}  // namespace equipde
