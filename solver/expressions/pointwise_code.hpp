// A pointwise node as an instruction of a program.
#pragma once

#include <algorithm>

#include "kernels/program.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// `a` and `b` are its operands' values in `program`, which gains the curve that it reads, if any.
[[nodiscard]] inline Instruction pointwise_instruction(const Tree& tree, const Node& node, ValueId a,
                                                       ValueId b, Program& program) {
  if (node.kind == Node::Kind::pointwise) return Pointwise{node.op(), a, b};
  const auto& curve = tree.curve_at(node.curve());
  const auto index = static_cast<int>(std::ranges::find(program.curves, curve) - program.curves.begin());
  if (index == std::ssize(program.curves)) program.curves.push_back(curve);
  return Lookup{.curve = index, .source = a, .slope = node.is_slope()};
}

}  // namespace equipde
