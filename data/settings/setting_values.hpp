// Checked reading of settings. Each function throws an InputError that names the place, the key and the
// value.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "data/settings/settings.hpp"

namespace equipde {

using Names = std::initializer_list<std::string>;

/// Throws "<where>: <key> must be <expected>, not <value>".
[[noreturn]] void refuse(const Setting& setting, std::string_view expected);

/// The entries of a table whose keys are the user's own names.
[[nodiscard]] std::span<const Setting> as_table(const Setting& setting);
[[nodiscard]] std::span<Setting> as_table(Setting& setting);

/// Checks that `table` is one and has only `known` keys.
void check_keys(const Setting& table, Names known);

[[nodiscard]] const Setting& required(const Setting& table, std::string_view key);
[[nodiscard]] Setting& required(Setting& table, std::string_view key);

/// `expected` describes the list for the message. A `size` of zero allows any length.
[[nodiscard]] std::span<const Setting> as_list(const Setting& setting, std::string_view expected,
                                               std::size_t size = 0);

/// A finite number, written with or without a decimal point.
[[nodiscard]] double as_number(const Setting& setting);
[[nodiscard]] double as_positive(const Setting& setting);
[[nodiscard]] std::int64_t as_integer(const Setting& setting, std::int64_t least, std::int64_t most);
[[nodiscard]] bool as_flag(const Setting& setting);
[[nodiscard]] const std::string& as_text(const Setting& setting);

/// Text that is one of `choices`.
[[nodiscard]] const std::string& as_choice(const Setting& setting, Names choices);

}  // namespace equipde
