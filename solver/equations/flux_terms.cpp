// The discretizer's part for fluxes that are no isotropic diffusion: transport, and diffusion by a tensor.
#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "kernels/stencil.hpp"
#include "solver/equations/discretizer.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

using Role = Sensitivity::Role;

Side low_side(Axis axis) { return axis == Axis::x ? Side::left : Side::bottom; }
Side high_side(Axis axis) { return axis == Axis::x ? Side::right : Side::top; }
Offset towards(Side side) { return face_offsets[index_of(side)]; }
Derivative derivative_along(Axis axis) { return axis == Axis::x ? Derivative::dx : Derivative::dy; }

Expr second_derivative(Axis first, Axis second, Expr u) {
  if (first != second) return 0.5 * u.tree->derivative(Derivative::q, u);
  return 0.5 * call(first == Axis::x ? Op::add : Op::subtract, lap(u), u.tree->derivative(Derivative::p, u));
}

}  // namespace

bool Discretizer::is_closed(Expr term, Side side) const {
  const auto is_named = [&](int slot) { return system_.field_in(slot).walls[index_of(side)].is_named; };
  const std::vector<int> slots = slots_in(term.b());
  return term.node().flux_term().is_bounded && !system_.block.whole.along(normal_of(side)).periodic &&
         !slots.empty() && std::ranges::none_of(slots, is_named);
}

void Discretizer::note_drift(int unknown, Expr written_rate) {
  bool diffuses = false;
  bool drifts = false;
  for (const NodeId id : tree_.below({&written_rate.id, 1})) {
    const Expr term{&tree_, id};
    if (!term.node().is_stencil() || std::ranges::count(slots_in(term.b()), unknown) == 0) continue;
    diffuses = diffuses || is_second_derivative(term.node());
    if (term.node().kind != Node::Kind::flux || term.node().flux_term().inner) continue;
    const Axis axis = term.node().flux_term().outer;
    drifts = drifts || is_closed(term, low_side(axis)) || is_closed(term, high_side(axis));
  }
  if (diffuses && drifts) piling_up_.insert(unknown);
}

bool Discretizer::needs_flux_form(Expr u) const {
  return regions_of(u) != nullptr ||
         std::ranges::any_of(slots_in(u), [&](int slot) { return piling_up_.contains(slot); });
}

Expr Discretizer::directed_diffusion(Expr term) {
  const auto [outer, inner, scheme, is_bounded] = term.node().flux_term();
  const Expr k = term.a();
  const Expr u = term.b();
  const Regions* regions = regions_of(u);
  const bool has_closed_wall =
      std::ranges::any_of(all_sides, [&](Side side) { return is_closed(term, side); });
  const bool takes_stencils = scheme == FluxTerm::Scheme::stencils ||
                              (scheme == FluxTerm::Scheme::stencils_unless_closed && !has_closed_wall);
  if (takes_stencils && !needs_flux_form(u)) return k * second_derivative(outer, *inner, value(u, true));
  if (regions == nullptr) return through_faces(term, nullptr);

  for (const int slot : slots_in(u)) {
    const WallCondition& edge = system_.field_in(slot).edge;
    if (edge.kind != Wall::Kind::gradient || edge.is_insulated()) continue;
    throw InputError(edge.data.where,
                     "a gradient on the domain's edge does not settle the flux of diffusion that depends on "
                     "direction; give a value there, or leave the edge insulated");
  }
  const Expr scale = slowing(*regions, u);
  if (outer != inner) return scale * through_faces(term, regions);
  const OutlineFlux outline = outline_flux(k, u, *regions, outer);
  return scale * (through_faces(term, regions) + std::pow(system_.grid.spacing, -2) * outline.flux);
}

Expr Discretizer::transport(Expr term) {
  const FluxTerm form = term.node().flux_term();
  const GridAxis& axis = system_.block.whole.along(form.outer);
  const bool is_narrow = !axis.periodic && axis.cells < Stencil::max_radius;
  if (form.scheme != FluxTerm::Scheme::faces && !needs_flux_form(term) && !is_narrow)
    return reflected_at_closed_walls(term);

  Expr result = through_faces(term, system_.domain.get());
  if (system_.domain) result = result + through_edge(term);
  if (form.scheme != FluxTerm::Scheme::faces)
    tree_.describe(
        result, {{tree_.constant(2 / system_.grid.spacing), value(term.a(), true), Role::first_derivative}});
  return result;
}

/// A flux that continues as minus its mirror image carries nothing across, under any central stencil.
Expr Discretizer::reflected_at_closed_walls(Expr term) {
  const Axis axis = term.node().flux_term().outer;
  const Expr position = tree_.coordinate(axis);
  Expr past_closed = tree_.constant(0);
  Expr past_open = past_closed;
  for (const Side side : {low_side(axis), high_side(axis)}) {
    const Expr wall = inside_wall(side, 0);
    Expr& is_past = is_closed(term, side) ? past_closed : past_open;
    is_past = is_past + (is_low(side) ? call(Op::less, position, wall) : call(Op::less, wall, position));
  }
  const Expr flux = value(term.a(), true);
  const Expr plain = tree_.derivative(derivative_along(axis), flux);
  if (past_closed.constant()) return plain;
  const Expr image = mirrored(term.a());
  Expr reflected = (1 - 2 * past_closed) * image;
  if (image != flux) reflected = call(Op::gate, 1 - past_open, reflected) + call(Op::gate, past_open, flux);
  const Expr result = tree_.derivative(derivative_along(axis), reflected);
  tree_.describe(result, {{tree_.constant(1), plain}});
  return result;
}

/// The difference of the fluxes through a cell's two faces. Those on an outline of `regions` carry none.
Expr Discretizer::through_faces(Expr term, const Regions* regions) {
  const auto [outer, inner, scheme, is_bounded] = term.node().flux_term();
  const double h = system_.grid.spacing;
  Expr flux = on_faces(term.a(), term, regions);
  if (inner) flux = flux * gradient_on_faces(term.b(), *inner, term, regions);

  Expr is_open = tree_.constant(1);
  for (const Side side : {low_side(outer), high_side(outer)}) {
    if (!is_closed(term, side)) continue;
    const Expr before_wall = inside_wall(side, is_low(side) ? -0.5 : 0.5);
    is_open =
        is_open * call(Op::less, tree_.constant(h / 2), call(Op::abs, tree_.coordinate(outer) - before_wall));
  }
  if (regions != nullptr) {
    const Expr is_free = indicator(*regions, Regions::free);
    is_open = is_open * (is_free * shift(is_free, towards(high_side(outer))));
  }
  flux = call(Op::gate, is_open, flux);
  return (1 / h) * (flux - shift(flux, towards(low_side(outer))));
}

/// On each cell's high face. Fields take their mean and their differences there; a conductivity that differs
/// between the two cells even so acts as two resistances in series.
Expr Discretizer::on_faces(Expr written, Expr term, const Regions* regions) {
  const Offset beyond = towards(high_side(term.node().flux_term().outer));
  std::map<NodeId, Expr> near;
  std::map<NodeId, Expr> far;
  for (const Expr part : pointwise_inputs(written)) {
    if (is_gradient(part) && part.depends(on_slots)) {
      const Axis along = part.node().derivative() == Derivative::dx ? Axis::x : Axis::y;
      near[part.id] = far[part.id] = gradient_on_faces(part.a(), along, term, regions);
      continue;
    }
    const Expr own = mirrored(part);
    const bool is_material = term.node().flux_term().inner && !part.depends(on_slots);
    near[part.id] = is_material ? own : 0.5 * (own + shift(own, beyond));
    far[part.id] = is_material ? shift(own, beyond) : near[part.id];
  }
  return harmonic_mean(substituted(written, near), substituted(written, far));
}

Expr Discretizer::gradient_on_faces(Expr operand, Axis along, Expr term, const Regions* regions) {
  const Axis outer = term.node().flux_term().outer;
  const double h = system_.grid.spacing;
  const Expr u = value(operand, true);
  if (along == outer) return (1 / h) * rise(u, high_side(outer));

  const Offset across = towards(high_side(outer));
  const Offset way = towards(high_side(along));
  Expr difference;
  if (regions != nullptr) {
    const Expr one = tree_.constant(1);
    const Expr own = open_difference(
        derivative_along(along), Conductances{one, one, one}.within(indicator(*regions, Regions::free)), u);
    difference = (0.5 / h) * (own + shift(own, across));
  } else {
    const auto central = [&](Offset from) {
      return shift(u, {from.dx + way.dx, from.dy + way.dy}) - shift(u, {from.dx - way.dx, from.dy - way.dy});
    };
    difference = (0.25 / h) * (central({}) + central(across));
  }
  // Beside a closed wall the mirror image says nothing of the slope, so the difference is one-sided.
  Expr weight = tree_.constant(1);
  for (const Side side : {low_side(along), high_side(along)}) {
    if (is_closed(term, side)) weight = weight + is_beside_wall(side);
  }
  return weight * difference;
}

/// What a flux that is no diffusion carries through the faces on the domain's edge, where that has a
/// condition.
Expr Discretizer::through_edge(Expr term) {
  const FluxTerm form = term.node().flux_term();
  std::map<NodeId, Expr> on_edge;
  bool is_named = false;
  for (const int slot : slots_in(term)) {
    const WallCondition& edge = system_.field_in(slot).edge;
    is_named = is_named || edge.is_named;
    if (edge.kind == Wall::Kind::value) on_edge[tree_.slot(slot).id] = edge.data.value;
  }
  if (form.is_bounded && !is_named) return tree_.constant(0);
  for (const Expr part : pointwise_inputs(term.a())) on_edge.try_emplace(part.id, part);
  const Expr is_free = indicator(*system_.domain, Regions::free);
  const Expr outward =
      shift(is_free, towards(low_side(form.outer))) - shift(is_free, towards(high_side(form.outer)));
  return call(Op::gate, outward,
              (1 / system_.grid.spacing) * outward * mirrored(substituted(term.a(), on_edge)));
}

}  // namespace equipde
