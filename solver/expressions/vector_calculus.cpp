#include "solver/expressions/vector_calculus.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

constexpr std::array both_axes{Axis::x, Axis::y};

Expr first_derivative(Axis axis, Expr of) {
  return of.tree->derivative(axis == Axis::x ? Derivative::dx : Derivative::dy, of);
}

bool is_smooth_data(Expr value) {
  return !value.depends(on_slots | on_noise | on_cell_data) && value.node().nesting == 0 && !can_jump(value);
}

/// number · formula. Signs and constants are kept apart, so that -k and k are seen to be opposite.
struct Coefficient {
  double number;
  Expr formula;

  bool operator==(const Coefficient&) const = default;
  [[nodiscard]] Expr scaling(Expr value) const { return number == -1 ? -value : number * value; }
  [[nodiscard]] Expr whole() const { return scaling(formula); }

  [[nodiscard]] Coefficient times(Expr factor) const {
    if (const auto constant = factor.constant()) return {number * *constant, formula};
    if (factor.node().is(Op::negate)) return Coefficient{-number, formula}.times(factor.a());
    if (factor.node().is(Op::multiply) && factor.a().constant()) return times(factor.a()).times(factor.b());
    return {number, factor * formula};
  }
};

/// Σ coefficient · ∂operand/∂axis + rest.
struct Expansion {
  std::map<std::pair<NodeId, Axis>, Coefficient> terms;
  Expr rest;
  bool has_gradient = false;
  bool has_gradient_in_rest = false;
  bool is_linear = true;  ///< Whether gradients stand nowhere but at the end of its terms.
};

class Expander {
 public:
  const Expansion& operator()(Expr value) {
    const auto is_whole = [](const Node& node) { return !node.is_pointwise() || node.nesting == 0; };
    for (const NodeId id : value.tree->below({&value.id, 1}, is_whole)) {
      const Expr part{value.tree, id};
      if (known_.contains(id)) continue;
      if (is_gradient(part)) {
        known_[id] = {
            {{{part.a().id, axis_of(part)}, {1, value.tree->constant(1)}}}, value.tree->constant(0), true};
      } else {
        known_[id] = is_whole(part.node()) ? Expansion{.rest = part} : combined(part);
      }
    }
    return known_.at(value.id);
  }

 private:
  [[nodiscard]] Expansion combined(Expr value) const {
    const Node node = value.node();
    const Expansion& a = known_.at(node.a);
    const Expansion& b = known_.at(node.b);
    const auto mapped = [](Expansion of, const Expansion& other, auto on_coefficient, auto on_rest) {
      for (auto& [key, coefficient] : of.terms) coefficient = on_coefficient(coefficient);
      const bool has_rest = of.rest.constant() != 0;
      if (has_rest) of.rest = on_rest(of.rest);
      of.has_gradient_in_rest |= has_rest && other.has_gradient;
      of.is_linear &= !other.has_gradient;
      return of;
    };
    const auto scaled = [&](const Expansion& of, const Expansion& other, Expr factor) {
      return mapped(
          of, other, [&](Coefficient k) { return k.times(factor); },
          [&](Expr rest) { return factor * rest; });
    };
    const auto through = [&](const Expansion& of, const Expansion& other, auto function) {
      return mapped(
          of, other, [&](Coefficient k) { return Coefficient{k.number, function(k.formula)}; }, function);
    };
    const Expr minus_one = value.tree->constant(-1);

    if (!a.has_gradient && !b.has_gradient) return {.rest = value};
    if (node.is(Op::add)) return sum(a, b);
    if (node.is(Op::subtract)) return sum(a, scaled(b, {}, minus_one));
    if (node.is(Op::negate)) return scaled(a, {}, minus_one);
    if (node.is(Op::multiply)) {
      const auto merit = [](const Expansion& e, Expr of) {
        return std::tuple(!e.terms.empty(), of.depends(on_slots), e.is_linear);
      };
      return merit(a, value.a()) > merit(b, value.b()) ? scaled(a, b, value.b()) : scaled(b, a, value.a());
    }
    if (node.is(Op::divide)) return through(a, b, [&](Expr part) { return part / value.b(); });
    if (node.is(Op::gate)) return through(b, a, [&](Expr part) { return call(Op::gate, value.a(), part); });
    return {.rest = value, .has_gradient = true, .has_gradient_in_rest = true, .is_linear = false};
  }

  static Expansion sum(Expansion a, const Expansion& b) {
    for (const auto& [key, k] : b.terms) {
      const auto [entry, is_new] = a.terms.try_emplace(key, k);
      Coefficient& total = entry->second;
      if (is_new) continue;
      total = total.formula == k.formula ? Coefficient{total.number + k.number, k.formula}
                                         : Coefficient{1, total.whole() + k.whole()};
    }
    return {std::move(a.terms), a.rest + b.rest, a.has_gradient || b.has_gradient,
            a.has_gradient_in_rest || b.has_gradient_in_rest, a.is_linear && b.is_linear};
  }

  std::map<NodeId, Expansion> known_;
};

/// Element [i][j] takes an operand's derivative along j to the flux along i.
using Tensor = std::array<std::array<Coefficient, 2>, 2>;

bool reads_gradients(Expr value) {
  return std::ranges::any_of(pointwise_inputs(value),
                             [](Expr part) { return is_gradient(part) && part.depends(on_slots); });
}

Expr anisotropic_terms(const Tensor& k, Expr operand, bool is_bounded) {
  using Scheme = FluxTerm::Scheme;
  const auto is_uniform = [](const auto& row) {
    return row[0].formula.node().is_uniform() && row[1].formula.node().is_uniform();
  };
  const bool is_diagonal = k[0][1].number == 0 && k[1][0].number == 0;
  const Scheme scheme = !std::ranges::all_of(k, is_uniform) ? Scheme::faces
                        : is_diagonal                       ? Scheme::stencils
                                                            : Scheme::stencils_unless_closed;
  Expr total = operand.tree->constant(0);
  for (const Axis outer : both_axes) {
    for (const Axis inner : both_axes) {
      const Coefficient& own = k[static_cast<int>(outer)][static_cast<int>(inner)];
      total =
          total + own.scaling(operand.tree->flux({outer, inner, scheme, is_bounded}, own.formula, operand));
    }
  }
  return total;
}

/// Within a flux, a divergence is no balance of its own, but the sum of its gradients.
Expr with_divergences_opened(Expr flux) {
  if (flux.node().nesting == 0) return flux;
  Tree& tree = *flux.tree;
  std::map<NodeId, Expr> opened;
  for (const Expr part : pointwise_inputs(flux)) {
    Expr& image = opened[part.id] = part;
    if (part.node().kind != Node::Kind::flux) continue;
    const FluxTerm term = part.node().flux_term();
    if (term.inner || term.scheme == FluxTerm::Scheme::faces || term.closure.number() != 0) continue;
    image = first_derivative(term.outer, part.a());
    if (tree.is_axisymmetric && term.outer == Axis::x) image = image + part.a() / tree.coordinate(Axis::x);
  }
  return substituted(flux, opened);
}

Expr flux_derivative(const std::array<Expr, 2>& flux, bool is_bounded) {
  Tree& tree = *flux[0].tree;
  const Coefficient none{0, tree.constant(1)};
  Expander expand;
  std::map<NodeId, Tensor> tensors;
  std::array<Expr, 2> carried;  // The part of the flux that is no diffusion.
  std::array<bool, 2> needs_faces{};
  for (const int i : {0, 1}) {
    const Expansion& expansion = expand(with_divergences_opened(with_isotropic_pairs_joined(flux[i])));
    carried[i] = expansion.rest;
    needs_faces[i] = expansion.has_gradient_in_rest && reads_gradients(expansion.rest);
    for (const auto& [key, k] : expansion.terms) {
      if (k.number == 0) continue;
      Tensor& tensor = tensors.try_emplace(key.first, Tensor{{{none, none}, {none, none}}}).first->second;
      tensor[i][static_cast<int>(key.second)] = k;
    }
  }

  Expr total = tree.constant(0);
  for (const auto& [id, k] : tensors) {
    const Expr operand{&tree, id};
    const auto reads_fields = [](const auto& row) {
      return row[0].formula.depends(on_slots) || row[1].formula.depends(on_slots);
    };
    const bool is_drift = !operand.depends(on_slots) && std::ranges::any_of(k, reads_fields);
    const bool is_turning =
        k[0][0] == none && k[1][1] == none && k[0][1] == Coefficient{-k[1][0].number, k[1][0].formula};
    if (is_turning && k[0][1].formula.node().is_uniform() && !tree.is_axisymmetric)
      continue;  // div(curl(u)) is zero
    if (is_drift || (is_turning && !reads_gradients(k[0][1].formula))) {
      for (const int i : {0, 1}) {
        for (const Axis inner : both_axes)
          carried[i] = carried[i] + k[i][static_cast<int>(inner)].whole() * first_derivative(inner, operand);
      }
    } else if ((is_bounded || !tree.is_axisymmetric) && k[0][0] == k[1][1] && k[0][1] == none &&
               k[1][0] == none) {
      total = total + k[0][0].scaling(div_grad(k[0][0].formula, operand));
    } else {
      total = total + anisotropic_terms(k, operand, is_bounded);
    }
  }
  for (const Axis axis : both_axes) {
    const int i = static_cast<int>(axis);
    const bool is_term = needs_faces[i] || (is_bounded && carried[i].depends(on_slots));
    if (!is_term && is_bounded && axis == Axis::x && tree.is_axisymmetric)
      total = total + carried[i] / tree.coordinate(axis);
    if (is_smooth_data(carried[i])) {
      total = total + exact_derivative(carried[i], axis);
    } else if (is_term) {
      const auto scheme = needs_faces[i] ? FluxTerm::Scheme::faces : FluxTerm::Scheme::stencils;
      total = total + tree.flux({axis, std::nullopt, scheme, is_bounded}, carried[i], carried[i]);
    } else {
      total = total + first_derivative(axis, carried[i]);
    }
  }
  return total;
}

}  // namespace

Expr differentiated(Expr value, Axis axis) {
  std::array flux{value.tree->constant(0), value.tree->constant(0)};
  flux[static_cast<int>(axis)] = value;
  return flux_derivative(flux, false);
}

Expr differentiated_in_invariant(Expr value, Axis axis) {
  if (is_smooth_data(value)) {
    const Expr position = value.tree->coordinate(axis);
    if (!value.depends(position.node().dependence)) return value.tree->constant(0);
    if (const std::optional<Expr> slope = coefficient_of(value, position)) return *slope;
  }
  const Expansion expansion = Expander()(value);
  const auto is_linear = [](const auto& term) { return !term.second.formula.depends(on_slots); };
  const bool is_nested = value.depends(on_slots) && !expansion.terms.empty() &&
                         !expansion.has_gradient_in_rest && std::ranges::all_of(expansion.terms, is_linear);
  return is_nested ? differentiated(value, axis) : first_derivative(axis, value);
}

Expr divergence(Expr along_x, Expr along_y) { return flux_derivative({along_x, along_y}, true); }

Expr with_isotropic_pairs_joined(Expr sum) {
  if (sum.node().nesting < 1 || sum.tree->is_axisymmetric) return sum;
  Tree& tree = *sum.tree;
  for (const Expr part : pointwise_inputs(sum)) {
    if (part.node().kind != Node::Kind::flux) continue;
    FluxTerm term = part.node().flux_term();
    if (term.is_bounded || term.outer != Axis::x || term.inner != Axis::x) continue;
    term.inner = term.outer = Axis::y;
    const Expr partner = tree.flux(term, part.a(), part.b());
    const std::optional<Expr> weight = coefficient_of(sum, part);
    if (weight && weight == coefficient_of(sum, partner))
      sum = substituted(sum, {{part.id, div_grad(part.a(), part.b())}, {partner.id, tree.constant(0)}});
  }
  return sum;
}

}  // namespace equipde
