#include "solver/equations/balance.hpp"

#include <algorithm>

#include "data/error.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/equations/flux_form.hpp"
#include "solver/equations/wall_geometry.hpp"
#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

bool has_flux(const WallCondition& condition) {
  return std::ranges::count(condition.parts, Wall::Kind::flux, &BoundaryPart::kind) > 0;
}

class Settlement {
 public:
  Settlement(System& system, std::span<const int> chain, Expr balance)
      : system_(system),
        tree_(*system.tree),
        walls_(tree_, system.block.whole),
        chain_(chain),
        balance_(balance),
        field_(system.equations[chain.front()]),
        terms_(divergence_terms(balance)) {
    // Those of another field's rate have been settled by its own boundaries.
    std::erase_if(terms_, [](Expr term) { return term.node().closure().number() != 0; });
  }

  void settle() {
    Equation& equation = system_.equations[chain_.back()];
    equation.wall_sources.fill(tree_.constant(0));
    for (const Side side : all_sides) {
      if (!walls_.has(side)) continue;
      WallCondition& wall = field_.walls[index_of(side)];
      place_data(wall, side);
      if (has_flux(wall)) turn_into_gradient(wall, side);
      close_at(side);
      equation.wall_sources[index_of(side)] = source_from(wall, side);
    }
    if (has_flux(field_.edge)) settle_edge();

    Expr balance = with_closures();
    for (const Expr source : equation.wall_sources) balance = balance + source;
    equation.balance = balance;
  }

 private:
  [[nodiscard]] bool moves_field(Expr part) const {
    const std::vector<int> slots = slots_in(part);
    return std::ranges::find_first_of(slots, chain_) != slots.end();
  }

  /// The K of a balance whose only flux is -K grad(u).
  [[nodiscard]] std::optional<Expr> conductivity() const {
    Expr total = tree_.constant(0);
    for (const Expr term : terms_) {
      if (!moves_field(term)) continue;
      const std::optional<Diffusing> diffusing = as_diffusion(term);
      const std::optional<Expr> weight = coefficient_of(balance_, term);
      if (!diffusing || diffusing->u != tree_.slot(chain_.front()) || !weight) return std::nullopt;
      total = total + *weight * diffusing->k;
    }
    return total.constant() == 0 || total.node().nesting > 0 ? std::nullopt : std::optional(total);
  }

  /// Data are read on the wall itself, but for the conductivity in them, which is the one inside.
  void place_data(WallCondition& wall, Side side) const {
    std::map<NodeId, Expr> materials;
    for (const Expr term : terms_) {
      const Expr k = is_second_order(term) ? as_diffusion(term).value_or(Diffusing{term.a(), term.b()}).k
                                           : tree_.constant(1);
      if (can_jump(k)) materials[k.id] = walls_.on(side, k);
    }
    const auto place = [&](Expr& data) { data = walls_.exactly_on(side, substituted(data, materials)); };
    place(wall.data.value);
    for (BoundaryPart& part : wall.parts) place(part.data);
  }

  /// Ghosts then give the wall's value. Under a uniform conductivity they carry the flux too, in any stencil.
  void turn_into_gradient(WallCondition& wall, Side side) {
    const std::optional<Expr> k = conductivity();
    const Expr flux = wall.parts.front().data;
    if (wall.parts.size() > 1 || !k || (k->depends(on_slots) && flux.constant() != 0)) return;
    const Expr gradient = flux.constant() == 0 ? flux : flux / walls_.on(side, *k);
    if (!suits_ghosts(gradient, chain_.front())) return;
    wall.data.value = gradient;
    wall.has_ghosts = true;
    if (k->node().is_uniform() || flux.constant() == 0) wall.parts.clear();
  }

  void settle_edge() {
    const std::optional<Expr> k = conductivity();
    for (BoundaryPart& part : field_.edge.parts) {
      if (part.kind != Wall::Kind::flux) continue;
      if (!k && part.data.constant() != 0)
        throw InputError(field_.edge.data.where,
                         "a flux through the domain's edge needs an equation whose only flux is k * grad(u)");
      part = {part.applies, Wall::Kind::gradient, part.data.constant() == 0 ? part.data : part.data / *k};
    }
    const Expr gradient = field_.edge.parts.front().data;
    if (field_.edge.parts.size() == 1 && suits_ghosts(gradient, chain_.front()))
      field_.edge = {Wall::Kind::gradient, {gradient, field_.edge.data.where}, gradient.constant() != 0};
  }

  /// Without a side it is the edge.
  [[nodiscard]] const WallCondition& condition(int slot, std::optional<Side> side) const {
    const SystemField& field = system_.field_in(slot);
    return side ? field.walls[index_of(*side)] : field.edge;
  }

  /// Whether a condition on the flux itself, or on another field that alone makes it, decides what it
  /// carries.
  [[nodiscard]] bool has_own_condition(Expr term, std::optional<Side> side) const {
    return std::ranges::any_of(slots_in(term.b()), [&](int slot) {
      if (!condition(slot, side).is_named || std::ranges::count(chain_, slot) > 0) return false;
      const bool is_velocity = !is_second_order(term) && system_.field_in(slot).is_component;
      return !moves_field(term) || is_velocity || slot >= System::first_walled_slot;
    });
  }

  [[nodiscard]] bool is_closed(Expr term, std::optional<Side> side) const {
    const WallCondition& own = condition(chain_.front(), side);
    if (term.node().kind == Node::Kind::flux) {
      const FluxTerm form = term.node().flux_term();
      if (!form.is_bounded && form.inner != form.outer) return false;
    }
    if (has_own_condition(term, side)) return false;
    if (!own.is_named || (own.parts.size() == 1 && has_flux(own))) return true;
    // A gradient is the inner condition of a fourth-order equation, whose outer flux stays zero.
    const auto is_fourth_order = [&](Expr each) {
      return moves_field(each) && as_diffusion(each) && each.b().node().nesting > 0;
    };
    return own.parts.size() <= 1 && own.all_parts().front().kind == Wall::Kind::gradient &&
           !own.is_insulated() && std::ranges::any_of(terms_, is_fourth_order);
  }

  /// Whether mirror images already let it carry nothing through a wall.
  [[nodiscard]] bool vanishes(Expr term, Side side) const {
    if (term.node().kind == Node::Kind::flux) {
      const FluxTerm form = term.node().flux_term();
      if (form.outer != normal_of(side)) return true;
      if (form.inner != form.outer) return false;
    }
    const auto is_even = [&](int slot) {
      return !condition(slot, side).is_named ||
             (slot < system_.size() && condition(slot, side).is_insulated());
    };
    return std::ranges::all_of(slots_in(term.b()), is_even) &&
           !term.b().depends(tree_.coordinate(normal_of(side)).node().dependence);
  }

  void close_at(Side side) {
    const WallCondition& wall = field_.walls[index_of(side)];
    const bool diffuses = std::ranges::any_of(terms_, is_second_order);
    const auto needs_closing = [&](Expr term) { return is_closed(term, side) && !vanishes(term, side); };
    if (std::ranges::any_of(terms_, needs_closing)) {
      for (const Expr term : terms_) closures_[term.id].is_closed[index_of(side)] = is_closed(term, side);
      // Fluxes that cancel at a wall leave a slope there, which mirror images lack.
      takes_flux_form_ |= diffuses;
    }
    // Drift and diffusion balance at a wall with a gradient only if both see one value there.
    if (!diffuses || wall.is_insulated() || wall.kind == Wall::Kind::value) return;
    shares_wall_values_ |= std::ranges::any_of(pointwise_inputs(balance_), [&](Expr part) {
      if (!moves_field(part)) return false;
      if (part.node().kind == Node::Kind::flux)
        return !is_second_order(part) && part.node().flux_term().outer == normal_of(side);
      return is_linear_gradient(part) && axis_of(part) == normal_of(side);
    });
  }

  /// Whether it is a field's first derivative, with a coefficient that is free of fields.
  [[nodiscard]] bool is_linear_gradient(Expr part) const {
    if (!is_gradient(part) || !part.depends(on_slots)) return false;
    const std::optional<Expr> speed = coefficient_of(balance_, part);
    return speed && !speed->depends(on_slots);
  }

  /// Such a derivative is a difference of values on faces where it must see a wall's value as diffusion does,
  /// the edge's value, or be the adjoint of a divergence beside the edge.
  [[nodiscard]] bool takes_face_values(Expr part) const {
    if (!is_linear_gradient(part) || part.a().node().nesting > 0) return false;
    const std::vector<int> slots = slots_in(part);
    const auto has_ghosts = [&](int slot) {
      return condition(slot, low_side(axis_of(part))).has_ghosts &&
             condition(slot, high_side(axis_of(part))).has_ghosts;
    };
    const auto is_fixed = [&](int slot) { return condition(slot, std::nullopt).kind == Wall::Kind::value; };
    if (!std::ranges::all_of(slots, has_ghosts)) return false;
    return (shares_wall_values_ && moves_field(part)) ||
           (system_.domain && (!moves_field(part) || std::ranges::any_of(slots, is_fixed)));
  }

  [[nodiscard]] Expr with_closures() {
    std::map<NodeId, Expr> replacements;
    for (const Expr part : pointwise_inputs(balance_)) {
      Expr& image = replacements[part.id] = part;
      if (takes_face_values(part))
        image = tree_.flux({axis_of(part), std::nullopt, FluxTerm::Scheme::stencils, false, {true}}, part.a(),
                           part.a());
      if (std::ranges::count(terms_, part) == 0) continue;
      Closure closure = closures_[part.id];
      closure.takes_flux_form = takes_flux_form_ || shares_wall_values_;
      const auto is_bounded = [&](int slot) { return system_.field_in(slot).regions != nullptr; };
      const bool is_carried = !is_second_order(part) || (moves_field(part) && !moves_field(part.b()));
      closure.is_closed_at_edge =
          is_carried && std::ranges::any_of(slots_in(part), is_bounded) && is_closed(part, std::nullopt);
      if (const std::optional<Diffusing> diffusing = as_diffusion(part)) {
        image = tree_.div_grad(diffusing->k, diffusing->u, closure);
      } else {
        FluxTerm term = part.node().flux_term();
        term.closure = closure;
        image = tree_.flux(term, part.a(), part.b());
      }
    }
    return substituted(balance_, replacements);
  }

  [[nodiscard]] Expr source_from(const WallCondition& wall, Side side) const {
    Expr flux = tree_.constant(0);
    for (const auto& [applies, kind, data] : wall.parts) {
      if (kind == Wall::Kind::flux)
        flux = flux +
               on_wall(system_, face_means(call(Op::gate, applies, data), std::nullopt, side, system_), side);
    }
    return call(Op::gate, walls_.is_beside(side),
                (1 / system_.grid.spacing) * walls_.face_share(side) *
                    (system_.wall_aperture(side) / system_.volume()) * flux);
  }

  System& system_;
  Tree& tree_;
  WallGeometry walls_;
  std::span<const int> chain_;
  Expr balance_;
  Equation& field_;
  std::vector<Expr> terms_;
  std::map<NodeId, Closure> closures_;
  bool takes_flux_form_ = false;
  bool shares_wall_values_ = false;
};

}  // namespace

bool is_second_order(Expr term) {
  const Node node = term.node();
  return node.kind == Node::Kind::div_grad || (node.kind == Node::Kind::flux && node.flux_term().inner) ||
         (node.kind == Node::Kind::derivative && order_of(node.derivative()) == 2);
}

bool suits_ghosts(Expr gradient, int own_slot) {
  const std::vector<int> slots = slots_in(gradient);
  return slots.empty() || (slots == std::vector{own_slot} && !gradient.depends(on_cell_data));
}

std::optional<Diffusing> as_diffusion(Expr term) {
  const Node node = term.node();
  if (node.kind == Node::Kind::div_grad) return Diffusing{term.a(), term.b()};
  if (node.kind != Node::Kind::derivative || node.derivative() != Derivative::lap) return std::nullopt;
  return Diffusing{term.tree->constant(1), term.a()};
}

std::vector<Expr> divergence_terms(Expr balance) {
  std::vector<Expr> terms = pointwise_inputs(balance);
  std::erase_if(terms, [](Expr part) {
    const bool is_flux =
        part.node().kind == Node::Kind::flux && (part.node().flux_term().is_bounded || is_second_order(part));
    return !part.depends(on_slots) || (!is_flux && !as_diffusion(part));
  });
  return terms;
}

void settle_boundaries(System& system, std::span<const int> chain, Expr balance) {
  Settlement(system, chain, balance).settle();
}

Expr on_wall(const System& system, Expr formula, Side side) {
  Tree& tree = *system.tree;
  const WallGeometry walls(tree, system.block.whole);
  std::map<NodeId, Expr> values;
  for (const Expr part : pointwise_inputs(formula)) {
    if (part.node().is_static()) {
      values[part.id] = walls.on(side, part);
    } else if (part.node().kind != Node::Kind::slot) {
      values[part.id] = part;
    } else if (system.field_in(part.node().index).walls[index_of(side)].has_ghosts) {
      values[part.id] = part + 0.5 * rise(part, side);
    } else {
      const Expr is_inside =
          system.shape ? substituted(system.shape->value,
                                     {{tree.coordinate(normal_of(side)).id, walls.inside(side, 1.5)}})
                       : tree.constant(1);
      values[part.id] = part - call(Op::gate, is_inside, 0.5 * rise(part, opposite(side)));
    }
  }
  return substituted(formula, values);
}

}  // namespace equipde
