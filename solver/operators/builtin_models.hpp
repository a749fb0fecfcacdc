// The files of models/builtin, compiled into the program by cmake/embed_models.cmake.
#pragma once

#include <span>
#include <string_view>

namespace equipde {

struct BuiltinModel {
  std::string_view name;
  std::span<const unsigned char> bytes;
};

[[nodiscard]] std::span<const BuiltinModel> builtin_models();

}  // namespace equipde
