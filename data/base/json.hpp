// The type of summaries. Its definition is slow to compile, so those who use one include <nlohmann/json.hpp>.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace equipde {

using Json = nlohmann::ordered_json;

}  // namespace equipde
