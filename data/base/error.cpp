#include "data/error.hpp"

#include <fmt/format.h>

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

}  // namespace

std::string unknown_name(std::string_view kind, std::string_view name, std::span<const std::string> valid) {
  constexpr std::size_t longest = 64;
  name = name.substr(0, longest);
  const auto nearest = std::ranges::min_element(valid, {}, [&](std::string_view candidate) {
    return edit_distance(name, candidate.substr(0, longest));
  });
  if (nearest == valid.end()) return fmt::format("unknown {} \"{}\"", kind, name);
  return fmt::format(R"(unknown {} "{}"; did you mean "{}"?)", kind, name, *nearest);
}

}  // namespace equipde
