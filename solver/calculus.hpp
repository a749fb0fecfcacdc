// Symbolic work on expressions.
#pragma once

#include <map>
#include <optional>

#include "solver/tree.hpp"

namespace equipde {

/// ∂root/∂leaf, for the slots and the derivatives of slots that the root combines pointwise.
[[nodiscard]] std::map<NodeId, Expr> partials(Expr root);

[[nodiscard]] Expr substituted(Expr root, const std::map<NodeId, Expr>& replacements);

[[nodiscard]] bool contains(Expr root, Expr part);

/// a, if `sum` is written as a * `of` + b, where neither a nor b contains `of`.
[[nodiscard]] std::optional<Expr> coefficient_of(Expr sum, Expr of);

/// k, if `product` is written as k * `of`: by multiplying, dividing and negating alone.
[[nodiscard]] std::optional<Expr> factor_of(Expr product, Expr of);

}  // namespace equipde
