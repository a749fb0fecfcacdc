// Expressions as one shared graph: equations, initial and wall data, and integrator stages alike.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/grid.hpp"
#include "kernels/pointwise.hpp"

namespace equipde {

using NodeId = int;

/// The five stencils of an operator.
enum class Derivative : std::uint8_t { dx, dy, lap, p, q };

/// What a node's value can change with.
enum Dependence : std::uint8_t {
  on_x = 1,
  on_y = 2,
  on_arguments = 4,
  on_slots = 8,
  on_noise = 16,
  on_cell = on_x | on_y | on_slots | on_noise
};

struct Node {
  /// An argument is a number given per level: the time, then an integrator's coefficients.
  enum class Kind : std::uint8_t { constant, coordinate, argument, slot, random, pointwise, derivative };

  Kind kind = Kind::constant;
  int index = 0;  ///< Which axis, argument, slot, stream, operation or derivative.
  NodeId a = -1;
  NodeId b = -1;
  double value = 0;
  std::uint8_t dependence = 0;
  int nesting = 0;  ///< The most derivatives applied one after another.

  [[nodiscard]] Op op() const { return static_cast<Op>(index); }
  [[nodiscard]] bool is(Op operation) const { return kind == Kind::pointwise && op() == operation; }
  [[nodiscard]] bool is_uniform() const { return (dependence & on_cell) == 0; }
};

class Tree;

/// A node with its tree, for writing formulas.
struct Expr {
  Tree* tree = nullptr;
  NodeId id = -1;

  [[nodiscard]] Node node() const;
  [[nodiscard]] Expr a() const { return {tree, node().a}; }
  [[nodiscard]] Expr b() const { return {tree, node().b}; }
  [[nodiscard]] std::optional<double> constant() const;
  [[nodiscard]] bool depends(int dependence) const { return (node().dependence & dependence) != 0; }

  bool operator==(const Expr&) const = default;
};

/// Equal expressions share one node, constants are folded, and operands come before their users.
class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  Expr constant(double value);
  Expr coordinate(Axis axis);
  Expr argument(int index);
  Expr time() { return argument(0); }
  Expr slot(int index);
  /// Uniform in (0, 1), and new in each cell and level.
  Expr random(int stream);
  Expr pointwise(Op op, Expr a, Expr b);
  Expr derivative(Derivative which, Expr of);
  /// The same operation as `node`, on other operands.
  Expr rebuilt(const Node& node, Expr a, Expr b);

  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  /// The roots and all below them, in ascending order. Nodes for which `stop` holds are listed and not
  /// entered.
  template <class Stop>
  [[nodiscard]] std::vector<NodeId> below(std::span<const NodeId> roots, Stop stop) const {
    std::vector<char> reached(nodes_.size());
    for (const NodeId root : roots) reached[root] = 1;
    std::vector<NodeId> found;
    for (NodeId id = size() - 1; id >= 0; --id) {
      if (reached[id] == 0) continue;
      found.push_back(id);
      if (nodes_[id].a >= 0 && !stop(nodes_[id])) reached[nodes_[id].a] = reached[nodes_[id].b] = 1;
    }
    return {found.rbegin(), found.rend()};
  }

  [[nodiscard]] std::vector<NodeId> below(std::span<const NodeId> roots) const {
    return below(roots, [](const Node&) { return false; });
  }

 private:
  struct Identity {
    std::size_t operator()(const Node& node) const noexcept;
    bool operator()(const Node& left, const Node& right) const noexcept;
  };

  Expr intern(const Node& node);
  std::optional<Expr> simplified(Op op, Expr a, Expr b);

  std::vector<Node> nodes_;
  std::unordered_map<Node, NodeId, Identity, Identity> ids_;
};

inline Node Expr::node() const { return (*tree)[id]; }

inline Expr call(Op op, Expr a, Expr b) { return a.tree->pointwise(op, a, b); }
inline Expr call(Op op, Expr a) { return call(op, a, a); }
inline Expr call(Op op, Expr a, double b) { return call(op, a, a.tree->constant(b)); }

inline Expr operator-(Expr a) { return call(Op::negate, a); }
inline Expr operator+(Expr a, Expr b) { return call(Op::add, a, b); }
inline Expr operator-(Expr a, Expr b) { return call(Op::subtract, a, b); }
inline Expr operator*(Expr a, Expr b) { return call(Op::multiply, a, b); }
inline Expr operator/(Expr a, Expr b) { return call(Op::divide, a, b); }
inline Expr operator+(double a, Expr b) { return b.tree->constant(a) + b; }
inline Expr operator-(double a, Expr b) { return b.tree->constant(a) - b; }
inline Expr operator*(double a, Expr b) { return b.tree->constant(a) * b; }
inline Expr operator/(double a, Expr b) { return b.tree->constant(a) / b; }

/// The differential invariants, in an operator's stencils.
Expr lap(Expr u);
Expr grad_sq(Expr u);
Expr grad_hess_grad(Expr u);
Expr hess_sq(Expr u);
Expr grad_dot(Expr a, Expr b);
Expr grad_cross(Expr a, Expr b);

}  // namespace equipde
