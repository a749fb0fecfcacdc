#include "solver/cases/case_units.hpp"

#include <algorithm>

#include "data/settings/setting_values.hpp"
#include "solver/case_file.hpp"

namespace equipde {

std::string read_units(const Setting& table) {
  constexpr std::size_t longest = 60;
  const Setting* units = table.find("units");
  if (units == nullptr) return "";
  const std::string& text = as_text(*units);
  if (text.size() > longest || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
    refuse(*units, R"(one short line, such as "K" or "m/s")");
  return text;
}

std::map<std::string, std::string> units_by_dataset(const Case& problem) {
  std::map<std::string, std::string> units{{"x", problem.length_units},
                                           {"y", problem.length_units},
                                           {"time", problem.time_units},
                                           {"series/t", problem.time_units}};
  for (const Unknown& unknown : problem.unknowns) units[unknown.name] = unknown.units;
  const auto series = series_names(problem);
  for (std::size_t i = 0; i < problem.probes.size() * problem.unknowns.size(); ++i)
    units["series/" + series[i].value] = problem.unknowns[i % problem.unknowns.size()].units;
  std::erase_if(units, [](const auto& entry) { return entry.second.empty(); });
  return units;
}

}  // namespace equipde
