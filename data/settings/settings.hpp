// A TOML document as a plain tree that keeps the order of its keys and the place where each value was given.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace equipde {

struct Setting {
  struct List {
    std::vector<Setting> items;
  };
  struct Table {
    std::vector<Setting> entries;
  };
  using Value = std::variant<Table, List, std::string, std::int64_t, double, bool>;

  std::string key;    ///< In its table; empty in a list and at the root.
  std::string path;   ///< The dotted key from the root; a list's items share the list's.
  std::string where;  ///< "plate.toml:14" or "--set".
  Value value;

  /// Null if this is not a table or has no such key.
  [[nodiscard]] const Setting* find(std::string_view name) const;
  [[nodiscard]] Setting* find(std::string_view name);
};

/// `source` names the text in messages. Throws InputError.
[[nodiscard]] Setting parse_settings(std::string_view text, const std::string& source);

/// The `where` of everything that `assign` puts in.
inline constexpr std::string_view assigned_where = "--set";

/// Carries out "dotted.key=value", adding the tables that are missing. A value that is not valid TOML is
/// taken as a string. Throws InputError.
void assign(Setting& root, std::string_view assignment);

/// The value as it would stand after `key = `.
[[nodiscard]] std::string inline_toml(const Setting& setting);

/// A document that parses to the same tree, with one dotted key on each line.
[[nodiscard]] std::string to_toml(const Setting& root);

}  // namespace equipde
