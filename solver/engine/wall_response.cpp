#include "solver/engine/wall_response.hpp"

#include <map>
#include <utility>
#include <vector>

#include "solver/expressions/calculus.hpp"
#include "solver/expressions/pointwise_code.hpp"

namespace equipde {
namespace {

/// Enough for a fourth-power law at a cell Biot number of 1000, where the first steps only shrink u by a
/// quarter.
constexpr int newton_steps = 10;

LoweredProgram pointwise_program(Expr root) {
  const Tree& tree = *root.tree;
  Program program;
  std::vector<NodeId> scalars;
  std::map<NodeId, ValueId> values;
  for (const NodeId id : tree.below({&root.id, 1}, [](const Node& node) { return node.is_uniform(); })) {
    const Node& node = tree[id];
    values[id] = static_cast<ValueId>(program.code.size());
    if (node.is_uniform()) {
      program.code.emplace_back(Uniform{static_cast<ScalarId>(scalars.size())});
      scalars.push_back(id);
    } else if (node.is_pointwise()) {
      program.code.push_back(pointwise_instruction(tree, node, values[node.a], values[node.b], program));
    } else if (node.kind == Node::Kind::coordinate) {
      program.code.emplace_back(Coordinate{static_cast<Axis>(node.index)});
    } else {
      program.code.emplace_back(Input{0});
    }
  }
  program.outputs = {values[root.id]};
  return {std::move(program), Uniforms(tree, scalars)};
}

}  // namespace

LoweredProgram wall_response(Expr gradient, Expr u, Axis normal, double position, double spacing) {
  Tree& tree = *u.tree;
  const Expr half_step =
      spacing / 2 * substituted(gradient, {{tree.coordinate(normal).id, tree.constant(position)}});
  const Expr slope = partials(half_step).try_emplace(u.id, tree.constant(0)).first->second;
  // The unknown is u_wall - u_cell, which keeps its digits when it is small.
  Expr rise = tree.constant(0);
  for (int step = 0; step < (slope.depends(on_slots) ? newton_steps : 1); ++step) {
    const std::map<NodeId, Expr> at_wall{{u.id, u + rise}};
    rise = rise + (substituted(half_step, at_wall) - rise) / (1 - substituted(slope, at_wall));
  }
  return pointwise_program(2 * rise);
}

}  // namespace equipde
