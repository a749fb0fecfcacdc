// Expressions as one shared graph: equations, initial and wall data, and integrator stages alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernels/curve.hpp"
#include "kernels/grid.hpp"
#include "kernels/pointwise.hpp"
#include "solver/expressions/cell_data.hpp"

namespace equipde {

using NodeId = int;

/// The five stencils of an operator.
enum class Derivative : std::uint8_t { dx, dy, lap, p, q };

constexpr int order_of(Derivative which) {
  return which == Derivative::dx || which == Derivative::dy ? 1 : 2;
}

/// What a node's value can change with.
enum Dependence : std::uint16_t {
  on_x = 1,
  on_y = 2,
  on_arguments = 4,
  on_slots = 8,
  on_noise = 16,
  on_cell_data = 32,  ///< Comes with on_x and on_y.
  on_sums = 64,
  on_whole_planes = 128,
  on_partial_functions = 256,  ///< Those that may be NaN or infinite where their operands are finite.
  on_cell = on_x | on_y | on_slots | on_noise
};

/// From a cell to itself or one of its eight neighbours.
struct Offset {
  int dx = 0;
  int dy = 0;
};

/// To the neighbour across each `Side`.
inline constexpr PerSide<Offset> face_offsets{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

/// How a term of divergence form meets the walls, where its equation decides that and not its own fields.
struct Closure {
  static constexpr int count = 64;

  bool takes_flux_form = false;
  PerSide<bool> is_closed{};       ///< It carries nothing through these.
  bool is_closed_at_edge = false;  ///< Then it also passes through its operand's held regions.

  [[nodiscard]] int number() const;
  [[nodiscard]] static Closure of(int number);
};

/// ∂(k · ∂u/∂inner)/∂outer, or without an inner axis the derivative of a flux that is no diffusion.
struct FluxTerm {
  /// The terms of one tensor must agree on whether they take the operator's stencils or fluxes on faces.
  enum class Scheme : std::uint8_t { stencils, stencils_unless_closed, faces };

  Axis outer;
  std::optional<Axis> inner;
  Scheme scheme;
  bool is_bounded;  ///< Whether it is part of a divergence, which a boundary may close.
  Closure closure;
};

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    coordinate,
    argument,  ///< A number given per level: the time, then an integrator's coefficients.
    sum,       ///< A number that the engine adds up over the domain before each level.
    slot,
    random,
    cell_data,
    pointwise,
    lookup,  ///< A curve's value or slope at `a`.
    derivative,
    shift,
    div_grad,     ///< Only written; it must be discretized before it runs.
    flux,         ///< Likewise: a `FluxTerm` with k in `a` and u in `b`, or the flux in both.
    whole_plane,  ///< One result of a whole-plane operation on `a`. It starts from `b`, and responds like it.
  };

  static constexpr int results_per_operation = 8;

  Kind kind = Kind::constant;
  int index = 0;  ///< Which one of its kind.
  NodeId a = -1;
  NodeId b = -1;
  double value = 0;
  std::uint16_t dependence = 0;
  int nesting = 0;  ///< The most derivatives applied one after another.

  [[nodiscard]] Op op() const { return static_cast<Op>(index); }
  [[nodiscard]] Derivative derivative() const { return static_cast<Derivative>(index); }
  [[nodiscard]] int operation() const { return index / results_per_operation; }
  [[nodiscard]] int result() const { return index % results_per_operation; }
  [[nodiscard]] int curve() const { return index / 2; }
  [[nodiscard]] bool is_slope() const { return index % 2 != 0; }
  [[nodiscard]] FluxTerm flux_term() const;
  [[nodiscard]] Closure closure() const {
    return Closure::of(kind == Kind::div_grad || kind == Kind::flux ? index % Closure::count : 0);
  }
  [[nodiscard]] bool is(Op which) const { return kind == Kind::pointwise && op() == which; }
  [[nodiscard]] bool is_uniform() const { return (dependence & on_cell) == 0; }
  /// Whether it is a pointwise function of x and y alone.
  [[nodiscard]] bool is_static() const {
    return (dependence & ~(on_x | on_y | on_cell_data | on_partial_functions)) == 0 && nesting == 0;
  }
  [[nodiscard]] bool is_pointwise() const { return kind == Kind::pointwise || kind == Kind::lookup; }
  /// Whether it reads its operands in other cells.
  [[nodiscard]] bool is_stencil() const { return a >= 0 && !is_pointwise(); }
  [[nodiscard]] Offset offset() const { return {index % 3 - 1, index / 3 - 1}; }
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

/// A change in `operand` changes a value by at most `gain` times as much.
struct Sensitivity {
  /// The part that the operand plays: as itself, under a first or a second derivative, or as a conductivity.
  enum class Role : std::uint8_t { local, first_derivative, second_derivative, coefficient };

  Expr gain;
  Expr operand;
  Role role = Role::local;
};

/// Equal expressions share one node, constants are folded, and operands come before their users.
class Tree {
 public:
  /// In a body of revolution x is the radius.
  explicit Tree(bool is_axisymmetric = false) : is_axisymmetric(is_axisymmetric) {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  Expr constant(double value);
  Expr coordinate(Axis axis);
  Expr argument(int index);
  Expr time() { return argument(0); }
  /// The integrand tells what it may change with.
  Expr sum(int index, Expr integrand);
  Expr slot(int index);
  /// Uniform in (0, 1), and new in each cell and level.
  Expr random(int stream);
  /// Continues as its mirror image past a wall.
  Expr cell_data(CellData values);
  Expr pointwise(Op op, Expr a, Expr b);
  Expr lookup(const std::shared_ptr<const Curve>& curve, Expr at, bool is_slope = false);
  Expr derivative(Derivative which, Expr of);
  Expr shift(Expr of, Offset offset);
  Expr div_grad(Expr k, Expr u, Closure closure = {});
  Expr flux(const FluxTerm& term, Expr k, Expr u);
  /// It has no ghosts, so it may not feed a stencil.
  Expr whole_plane(int operation, int result, Expr operand, Expr start);
  /// The same operation as `node`, on other operands.
  Expr rebuilt(const Node& node, Expr a, Expr b);

  /// States how a value built from shifts responds, which is tighter than what its parts would tell.
  void describe(Expr value, std::vector<Sensitivity> sensitivities) {
    if (value.depends(on_slots | on_sums)) sensitivities_[value.id] = std::move(sensitivities);
  }
  /// Null if the node was not described.
  [[nodiscard]] const std::vector<Sensitivity>* description(NodeId id) const {
    const auto found = sensitivities_.find(id);
    return found == sensitivities_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const CellData& cell_data_at(int index) const { return cell_data_[index]; }
  [[nodiscard]] int cell_data_count() const { return static_cast<int>(cell_data_.size()); }
  [[nodiscard]] const std::shared_ptr<const Curve>& curve_at(int index) const { return curves_[index]; }
  /// The value of a pointwise node whose operands have these.
  [[nodiscard]] double value_of(const Node& node, double a, double b) const {
    if (node.kind == Node::Kind::pointwise) return apply(node.op(), a, b);
    const Curve& curve = *curves_[node.curve()];
    return node.is_slope() ? curve.slope(a) : curve(a);
  }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  /// The roots and all below them, in ascending order. Nodes for which `stop` holds are listed and not
  /// entered.
  template <class Stop>
  [[nodiscard]] std::vector<NodeId> below(std::span<const NodeId> roots, Stop stop) const {
    std::priority_queue<NodeId> reached(roots.begin(), roots.end());
    std::vector<NodeId> found;
    while (!reached.empty()) {
      const NodeId id = reached.top();
      reached.pop();
      if (!found.empty() && found.back() == id) continue;
      found.push_back(id);
      if (nodes_[id].a < 0 || stop(nodes_[id])) continue;
      reached.push(nodes_[id].a);
      reached.push(nodes_[id].b);
    }
    return {found.rbegin(), found.rend()};
  }

  [[nodiscard]] std::vector<NodeId> below(std::span<const NodeId> roots) const {
    return below(roots, [](const Node&) { return false; });
  }

  const bool is_axisymmetric;

 private:
  struct Identity {
    std::size_t operator()(const Node& node) const noexcept;
    bool operator()(const Node& left, const Node& right) const noexcept;
  };

  Expr intern(const Node& node);
  /// A node that depends on all that its operands do, with `derivatives` more than the deeper of them.
  Expr intern(Node::Kind kind, int index, Expr a, Expr b, int derivatives, int dependence = 0);
  std::optional<Expr> simplified(Op op, Expr a, Expr b);

  std::vector<Node> nodes_;
  std::unordered_map<Node, NodeId, Identity, Identity> ids_;
  std::deque<CellData> cell_data_;
  std::vector<std::shared_ptr<const Curve>> curves_;
  std::map<NodeId, std::vector<Sensitivity>> sensitivities_;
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

inline Expr shift(Expr of, Offset offset) { return of.tree->shift(of, offset); }

/// The differential invariants, in an operator's stencils.
Expr lap(Expr u);
Expr grad_sq(Expr u);
Expr grad_hess_grad(Expr u);
Expr hess_sq(Expr u);
Expr div_grad(Expr k, Expr u);

}  // namespace equipde
