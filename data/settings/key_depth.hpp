// Finds dotted keys of so many parts that toml++, which recurses over them without a limit, would crash.
#pragma once

#include <optional>
#include <string_view>

namespace equipde {

inline constexpr int most_key_parts = 16;

/// The number of the first line with a key of more parts, if there is one.
[[nodiscard]] std::optional<int> line_with_deep_key(std::string_view toml);

}  // namespace equipde
