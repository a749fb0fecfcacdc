// The summary that --json prints.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "data/base/json.hpp"

namespace equipde::cli {

/// One line on standard output. Numbers that are not finite become null.
inline void print_json(const Json& summary) {
  fmt::print("{}\n", summary.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace equipde::cli
