// Evaluates the nodes that are the same in every cell.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "solver/expressions/tree.hpp"

namespace equipde {

class Uniforms {
 public:
  Uniforms() = default;
  Uniforms(const Tree& tree, std::span<const NodeId> roots) : tree_(&tree) {
    const std::vector<NodeId> ids = tree.below(roots);
    const auto position = [&](NodeId id) {
      return static_cast<int>(std::ranges::lower_bound(ids, id) - ids.begin());
    };
    for (const NodeId id : ids) {
      Node& node = nodes_.emplace_back(tree[id]);
      node.a = position(node.a);
      node.b = position(node.b);
    }
    for (const NodeId root : roots) roots_.push_back(position(root));
  }

  /// Appends the roots' values to `values`.
  void evaluate(std::span<const double> arguments, std::vector<double>& values,
                std::span<const double> sums = {}) {
    evaluate_with(
        [&](const Node& leaf) { return (leaf.kind == Node::Kind::sum ? sums : arguments)[leaf.index]; },
        values);
  }

  /// The same, with `leaf` giving the value of each node that is neither a constant nor an operation.
  template <class Leaf>
  void evaluate_with(Leaf leaf, std::vector<double>& values) {
    for (Node& node : nodes_) {
      if (node.is_pointwise()) {
        node.value = tree_->value_of(node, nodes_[node.a].value, nodes_[node.b].value);
      } else if (node.kind != Node::Kind::constant) {
        node.value = leaf(node);
      }
    }
    for (const int root : roots_) values.push_back(nodes_[root].value);
  }

 private:
  const Tree* tree_ = nullptr;
  std::vector<Node> nodes_;  ///< Renumbered, each with its latest value.
  std::vector<int> roots_;
};

}  // namespace equipde
