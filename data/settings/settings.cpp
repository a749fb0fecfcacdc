#include "data/settings/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <regex>
#include <sstream>
#include <utility>

#include "data/error.hpp"
#include "data/settings/key_depth.hpp"

namespace equipde {
namespace {

using Locator = std::function<std::string(const toml::source_region&)>;

template <class T>
std::string scalar_toml(const T& value) {
  std::ostringstream text;
  text << toml::toml_formatter(toml::value<T>(value), toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string key_toml(const std::string& key) {
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
  return bare ? key : scalar_toml(key);
}

Setting entry_of(const Setting& table, const std::string& key, std::string where) {
  return {key, table.path + (table.path.empty() ? "" : ".") + key_toml(key), std::move(where), {}};
}

/// Gives `setting`, whose key and place are set, the value of `node`.
void fill(Setting& setting, const toml::node& node, const Locator& locate) {
  if (const toml::table* table = node.as_table()) {
    // toml++ sorts keys by name.
    std::vector<const toml::key*> keys;
    for (const auto& [key, value] : *table) keys.push_back(&key);
    std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
    auto& entries = setting.value.emplace<Setting::Table>().entries;
    for (const toml::key* key : keys) {
      entries.push_back(entry_of(setting, std::string(key->str()), locate(key->source())));
      fill(entries.back(), *table->get(key->str()), locate);
    }
  } else if (const toml::array* array = node.as_array()) {
    auto& items = setting.value.emplace<Setting::List>().items;
    for (const toml::node& item : *array) {
      items.push_back({"", setting.path, locate(item.source()), {}});
      fill(items.back(), item, locate);
    }
  } else if (node.is_string()) {
    setting.value = node.ref<std::string>();
  } else if (node.is_integer()) {
    setting.value = node.ref<std::int64_t>();
  } else if (node.is_floating_point()) {
    setting.value = node.ref<double>();
  } else if (node.is_boolean()) {
    setting.value = node.ref<bool>();
  } else {
    throw InputError(setting.where,
                     setting.path + " is a date or a time of day; write a number or quoted text");
  }
}

/// None unless `line` is valid TOML with one key at the top.
std::optional<toml::table> parse_line(const std::string& line) {
  if (line_with_deep_key(line)) return std::nullopt;
  try {
    toml::table table = toml::parse(line);
    if (table.size() == 1) return table;
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// What editors and habits put on a line, and toml++'s message does not make plain.
std::string advice_for(std::string_view text, const toml::parse_error& error) {
  if (error.description().find("utf-8") != std::string_view::npos) return "; save the file as UTF-8";
  for (std::size_t number = 1; number < error.source().begin.line; ++number)
    text.remove_prefix(text.find('\n') + 1);
  const std::string line(text.substr(0, text.find_first_of("#\n")));
  const std::array<std::pair<const char*, const char*>, 6> causes{{
      {"\u201c|\u201d|\u2018|\u2019", "use straight quotes"},
      {"\u00a0", "replace the no-break space with a plain one"},
      {R"("[^"]{0,200}\\)", "write / in paths, or use single quotes"},
      {R"(= {0,9}-?\d{1,20},\d)", "use a decimal point"},
      {R"([=[, ]-?\.\d|\d\.([\], \r]|$))", "put a digit on each side of the decimal point"},
      {R"(= {0,9}[a-zA-Z]|= {0,9}\d[^",]{0,20}[*/^])", "put names and expressions in quotes"},
  }};
  for (const auto& [pattern, advice] : causes) {
    if (std::regex_search(line, std::regex(pattern))) return fmt::format("; {}", advice);
  }
  return "";
}

void append_lines(const Setting& setting, std::string& document) {
  const auto* table = std::get_if<Setting::Table>(&setting.value);
  if (table == nullptr || table->entries.empty()) {
    document += fmt::format("{} = {}\n", setting.path, inline_toml(setting));
    return;
  }
  for (const Setting& entry : table->entries) append_lines(entry, document);
}

}  // namespace

const Setting* Setting::find(std::string_view name) const {
  const auto* table = std::get_if<Table>(&value);
  if (table == nullptr) return nullptr;
  const auto entry = std::ranges::find(table->entries, name, &Setting::key);
  return entry == table->entries.end() ? nullptr : &*entry;
}

Setting* Setting::find(std::string_view name) {
  return const_cast<Setting*>(std::as_const(*this).find(name));
}

Setting parse_settings(std::string_view text, const std::string& source) {
  const Locator locate = [&](const auto& region) { return fmt::format("{}:{}", source, region.begin.line); };
  if (const std::optional<int> line = line_with_deep_key(text)) {
    throw InputError(fmt::format("{}:{}", source, *line),
                     fmt::format("a key may have at most {} parts; if this is a formula, put it in quotes",
                                 most_key_parts));
  }
  try {
    Setting root{.where = source};
    fill(root, toml::parse(text), locate);
    return root;
  } catch (const toml::parse_error& error) {
    throw InputError(locate(error.source()),
                     fmt::format("not valid TOML: {}{}", error.description(), advice_for(text, error)));
  }
}

void assign(Setting& root, std::string_view assignment) {
  const std::string where(assigned_where);
  const std::size_t equals = assignment.find('=');
  const auto keys = parse_line(std::string(assignment.substr(0, equals)) + " = 0");
  if (equals == std::string_view::npos || !keys) {
    throw InputError(
        where, fmt::format(R"("{:.200}" is not of the form KEY=VALUE, as in time.end=0.5)", assignment));
  }

  Setting* target = &root;
  for (const toml::table* level = &*keys; level != nullptr; level = level->cbegin()->second.as_table()) {
    const std::string key(level->cbegin()->first.str());
    if (!std::holds_alternative<Setting::Table>(target->value)) target->value = Setting::Table{};
    if (target->find(key) == nullptr) {
      std::get<Setting::Table>(target->value).entries.push_back(entry_of(*target, key, where));
    }
    target = target->find(key);
  }

  const std::string text(assignment.substr(equals + 1));
  target->where = where;
  if (const auto parsed = parse_line("value = " + text)) {
    fill(*target, *parsed->get("value"), [&](const auto&) { return std::string(assigned_where); });
  } else {
    target->value = text;
  }
}

std::string inline_toml(const Setting& setting) {
  std::vector<std::string> parts;
  if (const auto* table = std::get_if<Setting::Table>(&setting.value)) {
    for (const Setting& entry : table->entries)
      parts.push_back(key_toml(entry.key) + " = " + inline_toml(entry));
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
  }
  if (const auto* list = std::get_if<Setting::List>(&setting.value)) {
    for (const Setting& item : list->items) parts.push_back(inline_toml(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const auto* text = std::get_if<std::string>(&setting.value)) return scalar_toml(*text);
  if (const auto* integer = std::get_if<std::int64_t>(&setting.value)) return fmt::to_string(*integer);
  if (const auto* flag = std::get_if<bool>(&setting.value)) return fmt::to_string(*flag);
  // The shortest digits that read back exactly, marked as a float.
  const std::string digits = fmt::to_string(std::get<double>(setting.value));
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

std::string to_toml(const Setting& root) {
  std::string document;
  for (const Setting& entry : std::get<Setting::Table>(root.value).entries) append_lines(entry, document);
  return document;
}

}  // namespace equipde
