// The functions that formulas may call, and the spellings that other tools have for them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "solver/expressions/quantity.hpp"

namespace equipde {

struct Function {
  using Arguments = std::span<const Quantity>;

  std::string_view name;
  int arity;
  Quantity (*build)(Arguments arguments, std::string_view name);  ///< Throws ShapeError.
  bool differentiates = false;
};

/// Without sum, noise and integral, which the parser reads itself.
[[nodiscard]] std::span<const Function> functions();

/// What to write instead of a name or a sign that other tools use, if it is one. `is_defined` says whether
/// the case has a name.
[[nodiscard]] std::optional<std::string> advice_on(std::string_view foreign,
                                                   const std::function<bool(std::string_view)>& is_defined);

}  // namespace equipde
