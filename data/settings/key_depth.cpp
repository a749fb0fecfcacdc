#include "data/settings/key_depth.hpp"

#include <algorithm>
#include <string>

namespace equipde {
namespace {

/// The length of the string, of any of TOML's four kinds, with which `text` starts.
std::size_t string_length(std::string_view text) {
  const char quote = text.front();
  const std::string triple(3, quote);
  const std::string_view mark = text.substr(0, text.starts_with(triple) ? 3 : 1);
  std::size_t at = mark.size();
  while (at < text.size() && !text.substr(at).starts_with(mark))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  // Quotes just before a closing triple are part of the string.
  return std::min(mark.size() == 3 ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

}  // namespace

/// Outside strings and comments, only a key has more than one dot between two separators.
std::optional<int> line_with_deep_key(std::string_view toml) {
  int parts = 1;
  for (std::size_t at = 0; at < toml.size();) {
    const char next = toml[at];
    if (next == '"' || next == '\'') {
      at += string_length(toml.substr(at));
    } else if (next == '#') {
      at = toml.find('\n', at);
    } else {
      if (next == '=' || next == ',' || next == '\n') parts = 1;
      if (next == '.' && ++parts > most_key_parts) return 1 + std::ranges::count(toml.substr(0, at), '\n');
      ++at;
    }
  }
  return std::nullopt;
}

}  // namespace equipde
