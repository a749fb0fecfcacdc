#include "data/settings/setting_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/error.hpp"

namespace equipde {
namespace {

bool contains(Names names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

}  // namespace

void refuse(const Setting& setting, std::string_view expected) {
  throw InputError(setting.where,
                   fmt::format("{} must be {}, not {:.60}", setting.path, expected, inline_toml(setting)));
}

std::span<const Setting> as_table(const Setting& setting) {
  const auto* table = std::get_if<Setting::Table>(&setting.value);
  if (table == nullptr) refuse(setting, "a table");
  return table->entries;
}

std::span<Setting> as_table(Setting& setting) {
  auto* table = std::get_if<Setting::Table>(&setting.value);
  if (table == nullptr) refuse(setting, "a table");
  return table->entries;
}

void check_keys(const Setting& table, Names known) {
  for (const Setting& entry : as_table(table)) {
    if (contains(known, entry.key)) continue;
    const std::string kind = table.path.empty() ? "section" : fmt::format("[{}] key", table.path);
    throw InputError(entry.where, unknown_choice(kind, entry.key, known));
  }
}

const Setting& required(const Setting& table, std::string_view key) {
  if (const Setting* entry = table.find(key)) return *entry;
  throw InputError(table.where, table.path.empty() ? fmt::format("the section [{}] is missing", key)
                                                   : fmt::format("{}.{} is missing", table.path, key));
}

Setting& required(Setting& table, std::string_view key) {
  return const_cast<Setting&>(required(std::as_const(table), key));
}

std::span<const Setting> as_list(const Setting& setting, std::string_view expected, std::size_t size) {
  const auto* list = std::get_if<Setting::List>(&setting.value);
  if (list == nullptr || (size != 0 && list->items.size() != size)) refuse(setting, expected);
  return list->items;
}

double as_number(const Setting& setting) {
  if (const auto* integer = std::get_if<std::int64_t>(&setting.value)) return static_cast<double>(*integer);
  const auto* number = std::get_if<double>(&setting.value);
  if (number == nullptr || !std::isfinite(*number)) refuse(setting, "a finite number");
  return *number;
}

double as_positive(const Setting& setting) {
  const double number = as_number(setting);
  if (number <= 0) refuse(setting, "positive");
  return number;
}

std::int64_t as_integer(const Setting& setting, std::int64_t least, std::int64_t most) {
  const auto* integer = std::get_if<std::int64_t>(&setting.value);
  if (integer == nullptr || *integer < least || *integer > most) {
    refuse(setting, fmt::format("an integer from {} to {}", least, most));
  }
  return *integer;
}

bool as_flag(const Setting& setting) {
  const auto* flag = std::get_if<bool>(&setting.value);
  if (flag == nullptr) refuse(setting, "true or false");
  return *flag;
}

const std::string& as_text(const Setting& setting) {
  const auto* text = std::get_if<std::string>(&setting.value);
  if (text == nullptr) refuse(setting, "text in quotes");
  return *text;
}

const std::string& as_choice(const Setting& setting, Names choices) {
  const auto* text = std::get_if<std::string>(&setting.value);
  if (text == nullptr || !contains(choices, *text)) {
    refuse(setting, fmt::format("\"{}\"", fmt::join(choices, "\" or \"")));
  }
  return *text;
}

}  // namespace equipde
