#include "solver/engine/lowering.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "solver/expressions/pointwise_code.hpp"

namespace equipde {
namespace {

/// weight · value, with a uniform weight.
struct Addend {
  Expr weight;
  Expr value;
};

bool is_derivative(Expr value) { return value.node().kind == Node::Kind::derivative; }
bool is_sum(Expr value) { return value.node().is(Op::add) || value.node().is(Op::subtract); }

/// Splits off a uniform factor, if the node's own operation applies one.
std::optional<Addend> as_scaled(Expr value) {
  const Node node = value.node();
  if (node.is_uniform()) return std::nullopt;
  if (node.is(Op::negate)) return Addend{value.tree->constant(-1), value.a()};
  if (node.is(Op::multiply) && value.a().node().is_uniform()) return Addend{value.a(), value.b()};
  if (node.is(Op::multiply) && value.b().node().is_uniform()) return Addend{value.b(), value.a()};
  if (node.is(Op::divide) && value.b().node().is_uniform()) return Addend{1 / value.b(), value.a()};
  return std::nullopt;
}

class Lowering {
 public:
  Lowering(Tree& tree, std::span<const NodeId> roots, const Stencils& stencils, double spacing,
           const PlaneOf& plane_of)
      : tree_(tree), stencils_(stencils), spacing_(spacing), plane_of_(plane_of) {
    for (const NodeId root : roots) ++readers_[root];
    for (const NodeId id : tree.below(roots)) {
      const Node& node = tree[id];
      if (node.a < 0) continue;
      ++readers_[node.a];
      if (node.kind == Node::Kind::pointwise && !is_unary(node.op())) ++readers_[node.b];
    }
  }

  ValueId value(Expr expr) {
    if (const auto found = values_.find(expr.id); found != values_.end()) return found->second;
    const ValueId result = compute(expr);
    return values_[expr.id] = result;
  }

  Program program;
  std::vector<NodeId> scalars;

 private:
  ValueId compute(Expr expr) {
    const Node node = expr.node();
    if (node.is_uniform()) return emit(Uniform{scalar(expr)});
    using Kind = Node::Kind;
    // clang-format off
    switch (node.kind) {
      case Kind::slot: return emit(Input{node.index});
      case Kind::random: return emit(RandomFraction{node.index});
      case Kind::cell_data: return emit(Given{plane_of_(node.index)});
      case Kind::coordinate: return emit(Coordinate{static_cast<Axis>(node.index)});
      case Kind::shift: return emit(Shift{value(expr.a()), node.offset().dx, node.offset().dy});
      case Kind::derivative: return combine(expr);
      case Kind::pointwise: case Kind::lookup: return pointwise(expr);
      case Kind::constant: case Kind::argument: case Kind::sum: case Kind::div_grad: case Kind::flux:
      case Kind::whole_plane: break;
    }
    // clang-format on
    throw std::logic_error("a node has no instruction");
  }

  ValueId pointwise(Expr expr) {
    const Node node = expr.node();
    // A lone division stays one, since multiplying by the reciprocal rounds differently.
    if (is_sum(expr) || (as_scaled(expr) && (!node.is(Op::divide) || node.nesting > 0))) {
      return combine(expr);
    }
    const ValueId a = value(expr.a());
    const ValueId b = value(expr.b());
    return emit(pointwise_instruction(tree_, node, a, b, program));
  }

  ValueId emit(const Instruction& instruction) {
    program.code.push_back(instruction);
    return static_cast<ValueId>(program.code.size()) - 1;
  }

  ScalarId scalar(Expr uniform) {
    const auto found = std::ranges::find(scalars, uniform.id);
    const auto index = static_cast<ScalarId>(found - scalars.begin());
    if (found == scalars.end()) scalars.push_back(uniform.id);
    return index;
  }

  /// Opens `expr` into addends. A factor is spread over a sum only to reach a stencil, since k · (u - 300) is
  /// more accurate than k · u - k · 300; nor is a difference opened once the sum has begun.
  void gather(Expr weight, Expr expr, bool is_root, std::vector<Addend>& addends) {
    if (!expr.node().is_uniform() && (is_root || readers_[expr.id] == 1)) {
      if (const auto scaled = as_scaled(expr))
        return gather(weight * scaled->weight, scaled->value, false, addends);
      if (is_sum(expr) && ((addends.empty() && weight.constant() == 1) || expr.node().nesting > 0)) {
        gather(weight, expr.a(), false, addends);
        return gather(expr.node().is(Op::add) ? weight : -weight, expr.b(), false, addends);
      }
    }
    addends.push_back({weight, expr});
  }

  ValueId combine(Expr root) {
    std::vector<Addend> addends;
    gather(tree_.constant(1), root, true, addends);
    const auto is_fused = [&](const Addend& addend) {
      return is_derivative(addend.value) && (addend.value == root || readers_[addend.value.id] == 1);
    };

    std::optional<Expr> base;
    if (addends.front().weight.constant() == 1 && !is_fused(addends.front())) {
      base = addends.front().value;
      addends.erase(addends.begin());
    }
    std::vector<Combine::Derivative> derivatives;
    std::vector<Combine::Term> terms;
    for (const Addend& addend : addends) {
      const auto [weight, expr] = addend;
      if (is_fused(addend)) {
        derivatives.push_back(derivative(weight, expr));
      } else {
        const bool from_base = expr.node().is(Op::subtract) && expr.b() == base && readers_[expr.id] == 1;
        terms.push_back({value(from_base ? expr.a() : expr), scalar(weight), from_base});
      }
    }
    return chain(base ? std::optional(value(*base)) : std::nullopt, std::move(derivatives), std::move(terms));
  }

  /// What one instruction cannot hold is summed first, so that small increments meet the base only once.
  ValueId chain(std::optional<ValueId> base, std::vector<Combine::Derivative> derivatives,
                std::vector<Combine::Term> terms) {
    if (derivatives.size() <= 1 && terms.size() <= Combine::max_terms) {
      return emit(Combine{base, derivatives.empty() ? std::nullopt : std::optional(derivatives.front()),
                          std::move(terms)});
    }
    Combine last{.base = base};
    std::vector<Combine::Term> rest;
    for (Combine::Term term : terms) {
      if (term.from_base && last.terms.size() + 1 < Combine::max_terms) {
        last.terms.push_back(term);
        continue;
      }
      if (term.from_base) term = {emit(Pointwise{Op::subtract, term.value, *base}), term.weight};
      rest.push_back(term);
    }
    std::optional<ValueId> partial;
    while (!rest.empty() || !derivatives.empty()) {
      Combine next{.base = partial};
      if (!derivatives.empty()) {
        next.derivative = derivatives.back();
        derivatives.pop_back();
      }
      for (; !rest.empty() && next.terms.size() < Combine::max_terms; rest.pop_back())
        next.terms.push_back(rest.back());
      partial = emit(next);
    }
    if (!base) return *partial;
    last.terms.push_back({*partial, scalar(tree_.constant(1))});
    return emit(last);
  }

  Combine::Derivative derivative(Expr weight, Expr expr) {
    const Derivative which = expr.node().derivative();
    const auto [entry, is_new] =
        stencil_indices_.try_emplace(which, static_cast<int>(program.stencils.size()));
    if (is_new) program.stencils.push_back(stencil(which));
    return {entry->second, value(expr.a()),
            scalar(weight / tree_.constant(order_of(which) == 1 ? spacing_ : spacing_ * spacing_))};
  }

  [[nodiscard]] Stencil stencil(Derivative which) const {
    if (which == Derivative::dx) return stencils_.dx;
    if (which == Derivative::dy) return stencils_.dx.transposed();
    if (which == Derivative::lap) return stencils_.lap;
    return which == Derivative::p ? stencils_.p : stencils_.q;
  }

  Tree& tree_;
  const Stencils& stencils_;
  double spacing_;
  const PlaneOf& plane_of_;
  std::map<NodeId, int> readers_;
  std::map<NodeId, ValueId> values_;
  std::map<Derivative, int> stencil_indices_;
};

}  // namespace

LoweredProgram lower(Tree& tree, std::span<const std::optional<Expr>> outputs, std::span<const Expr> watched,
                     const Stencils& stencils, double spacing, const PlaneOf& plane_of) {
  std::vector<NodeId> roots;
  for (const auto& output : outputs) {
    if (output) roots.push_back(output->id);
  }
  for (const Expr expr : watched) roots.push_back(expr.id);

  Lowering lowering(tree, roots, stencils, spacing, plane_of);
  for (const auto& output : outputs) {
    lowering.program.outputs.push_back(output ? std::optional(lowering.value(*output)) : std::nullopt);
  }
  for (const Expr expr : watched) lowering.program.watched.push_back(lowering.value(expr));
  return {std::move(lowering.program), Uniforms(tree, lowering.scalars)};
}

}  // namespace equipde
