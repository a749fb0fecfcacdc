#include "solver/cases/case_values.hpp"

#include <fmt/format.h>

#include "data/error.hpp"
#include "data/settings/setting_values.hpp"

namespace equipde {

namespace fs = std::filesystem;

Formula read_formula(const Setting& setting) {
  if (const auto* text = std::get_if<std::string>(&setting.value)) return {*text, setting.where};
  if (const auto* list = std::get_if<Setting::List>(&setting.value);
      list != nullptr && list->items.size() == 2)
    return {fmt::format("[{}, {}]", read_formula(list->items[0]).value, read_formula(list->items[1]).value),
            setting.where};
  if (setting.find("file") != nullptr) {
    throw InputError(
        setting.where,
        fmt::format("{} cannot come from a file; make the file a parameter, and use its name here",
                    setting.path));
  }
  if (!std::holds_alternative<double>(setting.value) && !std::holds_alternative<std::int64_t>(setting.value))
    refuse(setting, "a number or an expression in quotes");
  return {fmt::format("{}", as_number(setting)), setting.where};
}

const std::string& read_file_name(Setting& name) {
  if (as_text(name).empty()) refuse(name, "a file's name");
  std::error_code ignored;
  if (name.where == assigned_where && fs::exists(FieldSource(as_text(name)).file, ignored))
    name.value = fs::absolute(as_text(name)).string();
  return as_text(name);
}

FormulaOrFile read_formula_or_file(Setting& setting, const fs::path& folder) {
  if (!std::holds_alternative<Setting::Table>(setting.value)) return {read_formula(setting)};
  check_keys(setting, {"file", "resample", "coordinates"});
  Setting& name = required(setting, "file");
  FieldSource source(read_file_name(name), folder);
  if (const Setting* resample = setting.find("resample")) source.resample = as_flag(*resample);
  if (const Setting* coordinates = setting.find("coordinates")) source.coordinates = as_flag(*coordinates);
  return {{"", name.where}, std::move(source)};
}

const Setting* one_of(Setting& table, std::string_view a, std::string_view b) {
  const Setting* first = table.find(a);
  const Setting* second = table.find(b);
  if (first == nullptr || second == nullptr) return first != nullptr ? first : second;
  const bool first_is_override = first->where == assigned_where;
  if (first_is_override == (second->where == assigned_where)) {
    throw InputError(second->where, fmt::format("{} has both {} and {}; keep one", table.path, a, b));
  }
  std::erase_if(std::get<Setting::Table>(table.value).entries,
                [&](const Setting& entry) { return entry.key == (first_is_override ? b : a); });
  return table.find(first_is_override ? a : b);
}

}  // namespace equipde
