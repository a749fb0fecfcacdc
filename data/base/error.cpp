#include "data/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <vector>

namespace equipde {
namespace {

/// Edit distance in half edits: a change of case counts 1; any other change, or swapping neighbours,
/// counts 2.
int edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<int>> cost(a.size() + 1, std::vector<int>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = 2 * static_cast<int>(i + j);
        continue;
      }
      const unsigned char p = a[i - 1];
      const unsigned char q = b[j - 1];
      const int change = static_cast<int>(p != q) + static_cast<int>(std::tolower(p) != std::tolower(q));
      cost[i][j] = std::min({cost[i - 1][j] + 2, cost[i][j - 1] + 2, cost[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 2);
      }
    }
  }
  return cost[a.size()][b.size()];
}

constexpr std::size_t longest_name = 64;

/// Whether one slip in every three letters explains `typed`, or it is the other's beginning.
bool is_near(std::string_view typed, std::string_view valid) {
  constexpr std::size_t shortest_beginning = 3;
  const auto slips = static_cast<int>(std::min(typed.size(), valid.size() + 1) / 3);
  return edit_distance(typed, valid) <= 2 * slips + 1 ||
         (typed.size() >= shortest_beginning && valid.starts_with(typed));
}

}  // namespace

std::string suggestion(std::string_view name, std::span<const std::string> valid) {
  name = name.substr(0, longest_name);
  std::vector<std::string_view> near;
  for (const std::string_view candidate : valid) {
    if (is_near(name, candidate.substr(0, longest_name))) near.push_back(candidate);
  }
  if (near.empty()) return "";
  return fmt::format(R"(; did you mean "{}"?)", std::ranges::min(near, {}, [&](std::string_view candidate) {
                       return edit_distance(name, candidate.substr(0, longest_name));
                     }));
}

std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string> valid) {
  return fmt::format(R"(unknown {} "{}"{})", kind, name.substr(0, longest_name), suggestion(name, valid));
}

std::string unknown_choice(std::string_view kind, std::string_view name,
                           std::span<const std::string> choices) {
  const std::string message = unknown_name(kind, name, choices);
  return message.ends_with('?') ? message
                                : fmt::format("{}; there are {}", message, fmt::join(choices, ", "));
}

}  // namespace equipde
