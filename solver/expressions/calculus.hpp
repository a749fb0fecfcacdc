// Symbolic work on expressions.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "solver/expressions/tree.hpp"

namespace equipde {

/// ∂root/∂leaf, for the slots, and the stencils and described nodes with slots below, that the root combines
/// pointwise; or for the leaves of another `dependence`. Slopes of roots and powers are kept finite.
[[nodiscard]] std::map<NodeId, Expr> partials(Expr root, int dependence = on_slots);

/// Of a pointwise formula in x, y and t.
[[nodiscard]] Expr exact_derivative(Expr formula, Axis axis);

/// Whether a formula compares, rounds or takes a sign of something that varies from cell to cell.
[[nodiscard]] bool can_jump(Expr formula);

[[nodiscard]] Expr substituted(Expr root, const std::map<NodeId, Expr>& replacements);

/// Those of the nodes of one kind that `root` reads, ascending.
[[nodiscard]] std::vector<int> indices_in(Expr root, Node::Kind kind);
[[nodiscard]] inline std::vector<int> slots_in(Expr root) { return indices_in(root, Node::Kind::slot); }

/// The parts that `root` combines pointwise: slots, stencils, noise, and its largest static parts that vary.
[[nodiscard]] std::vector<Expr> pointwise_inputs(Expr root);

/// ∂/∂t with the fields and the sums held.
[[nodiscard]] Expr time_derivative(Expr formula);

/// How many cells away `root` reads, if each derivative has this radius.
[[nodiscard]] int reach_of(Expr root, int radius);

/// a, if `sum` is written as a * `of` + b, where neither a nor b contains `of`.
[[nodiscard]] std::optional<Expr> coefficient_of(Expr sum, Expr of);

/// k, if `product` is written as k * `of`: by multiplying, dividing and negating alone.
[[nodiscard]] std::optional<Expr> factor_of(Expr product, Expr of);

}  // namespace equipde
