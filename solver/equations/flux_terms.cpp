// The discretizer's part for fluxes that are no isotropic diffusion: transport, and diffusion by a tensor.
#include <algorithm>
#include <cmath>
#include <functional>

#include "data/error.hpp"
#include "kernels/stencil.hpp"
#include "solver/equations/discretizer.hpp"
#include "solver/equations/layers.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

using Role = Sensitivity::Role;

Derivative derivative_along(Axis axis) { return axis == Axis::x ? Derivative::dx : Derivative::dy; }

Expr second_derivative(Axis first, Axis second, Expr u) {
  if (first != second) return 0.5 * u.tree->derivative(Derivative::q, u);
  return 0.5 * call(first == Axis::x ? Op::add : Op::subtract, lap(u), u.tree->derivative(Derivative::p, u));
}

}  // namespace

PerSide<bool> Discretizer::closed_walls(Expr term) const {
  const FluxTerm form = term.node().flux_term();
  const std::vector<int> slots = slots_in(term.b());
  PerSide<bool> is_closed = form.closure.is_closed;
  for (const Side side : all_sides) {
    if (!walls_.has(side) || is_closed[index_of(side)]) continue;
    bool is_named = slots.empty();
    for (const int slot : slots) {
      const WallCondition& wall = system_.field_in(slot).walls[index_of(side)];
      is_named = is_named || wall.is_named;
      if (wall.has_ghosts || normal_of(side) != form.outer) continue;
      throw InputError(
          wall.data.where,
          "with transport or a matrix, a wall takes one value, one flux, or a gradient in its own field");
    }
    // Diffusion within another term has no balance to close it.
    is_closed[index_of(side)] = form.is_bounded && form.inner && !is_named;
  }
  return is_closed;
}

Expr Discretizer::directed_diffusion(Expr term) {
  const auto [outer, inner, scheme, is_bounded, closure] = term.node().flux_term();
  const Expr k = term.a();
  const Expr u = term.b();
  const Regions* regions = regions_of(u);
  const bool has_closed_wall = std::ranges::any_of(closed_walls(term), std::identity());
  const bool takes_stencils = scheme == FluxTerm::Scheme::stencils ||
                              (scheme == FluxTerm::Scheme::stencils_unless_closed && !has_closed_wall);
  if (takes_stencils && regions == nullptr && !closure.takes_flux_form && !tree_.is_axisymmetric)
    return k * second_derivative(outer, *inner, value(ramped(u).rest, true));
  if (regions == nullptr || closure.is_closed_at_edge)
    return through_faces(term, system_.domain.get()) / system_.volume();

  for (const int slot : slots_in(u)) {
    const WallCondition& edge = system_.field_in(slot).edge;
    if (edge.kind != Wall::Kind::gradient || edge.is_insulated()) continue;
    throw InputError(edge.data.where,
                     "a gradient on the domain's edge does not settle the flux of diffusion that depends on "
                     "direction; give a value there, or leave the edge insulated");
  }
  const Expr scale =
      slowing(*regions, u, false) / (is_fixed_on_edge(u) ? tree_.constant(1) : system_.volume());
  if (outer != inner) return scale * through_faces(term, regions);
  const OutlineFlux outline = outline_flux(k, u, *regions, {outer});
  return scale * (through_faces(term, regions) +
                  std::pow(system_.grid.spacing, -2) * outline.flux / swept_length(tree_));
}

Expr Discretizer::transport(Expr term) {
  const FluxTerm form = term.node().flux_term();
  const GridAxis& axis = system_.block.whole.along(form.outer);
  const bool is_narrow = !axis.periodic && axis.cells < Stencil::max_radius;
  const bool takes_flux_form =
      form.closure.takes_flux_form || regions_of(term) != nullptr || tree_.is_axisymmetric;
  if (form.scheme != FluxTerm::Scheme::faces && !takes_flux_form && !is_narrow)
    return reflected_at_closed_walls(term);

  Expr result = through_faces(term, system_.domain.get());
  if (system_.domain) result = (result + through_edge(term)) / system_.volume();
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
  for (const Side side : sides_across(axis)) {
    const Expr wall = walls_.inside(side, 0);
    Expr& is_past = closed_walls(term)[index_of(side)] ? past_closed : past_open;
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

/// Through each cell's high face. Closed walls and outlines of `regions` carry none.
Expr Discretizer::face_flux(Expr term, const Regions* regions) {
  const FluxTerm form = term.node().flux_term();
  const auto layers =
      form.inner == form.outer ? layered_conductances(term.a(), term.b(), system_) : std::nullopt;
  Expr flux = layers ? layers->on(high_side(form.outer)) : on_faces(term.a(), term, regions);
  if (form.inner) flux = flux * gradient_on_faces(term.b(), *form.inner, term, regions);
  Expr is_open = walls_.is_open(form.outer, closed_walls(term));
  if (regions != nullptr) {
    const Expr is_free = indicator(*regions, Regions::free);
    is_open = is_open * (is_free * shift(is_free, towards(high_side(form.outer))));
  }
  const bool is_whole = form.inner && is_fixed_on_edge(term.b());
  return call(Op::gate, is_open, is_whole ? flux : aperture(form.outer) * flux);
}

Expr Discretizer::through_faces(Expr term, const Regions* regions) {
  const FluxTerm form = term.node().flux_term();
  const auto share = [&](Side side) { return form.is_bounded ? walls_.face_share(side) : tree_.constant(1); };
  const Side low = low_side(form.outer);
  const Expr flux = face_flux(term, regions);
  Expr sum = share(opposite(low)) * flux - share(low) * shift(flux, towards(low));
  if (!form.inner && regions != nullptr) {
    const Expr section = form.is_bounded ? swept_length(tree_) : tree_.constant(1);
    sum = sum + through_diagonals(term, mirrored(term.a()), section * share(Side::right), *regions) / section;
  }
  return (1 / system_.grid.spacing) * sum;
}

/// What a term's flux carries out through the faces between cut cells that are diagonal neighbours.
Expr Discretizer::through_diagonals(Expr term, Expr flux, Expr weight, const Regions& regions) {
  if (!system_.cut_cells || term.a().node().nesting > 0) return tree_.constant(0);
  const Expr is_free = indicator(regions, Regions::free);
  const auto between = [&](Offset from, Offset to) {
    return call(Op::gate, diagonal() * shift(is_free, from) * shift(is_free, to),
                0.5 * weight * diagonal() * (shift(flux, from) + shift(flux, to)));
  };
  const Expr rising = between({0, 0}, {1, 1});
  const Expr falling = (term.node().flux_term().outer == Axis::x ? -1 : 1) * between({1, 0}, {0, 1});
  return (rising - shift(rising, {-1, -1})) + (shift(falling, {-1, 0}) - shift(falling, {0, -1}));
}

/// On each cell's high face. Fields take their mean and their differences there; a conductivity that differs
/// between the two cells even so acts as two resistances in series.
Expr Discretizer::on_faces(Expr written, Expr term, const Regions* regions) {
  const Offset beyond = towards(high_side(term.node().flux_term().outer));
  std::map<NodeId, Expr> near;
  std::map<NodeId, Expr> far;
  for (const Expr part : pointwise_inputs(written)) {
    if (is_gradient(part) && part.depends(on_slots)) {
      near[part.id] = far[part.id] = gradient_on_faces(part.a(), axis_of(part), term, regions);
      continue;
    }
    const bool is_material = term.node().flux_term().inner && !part.depends(on_slots);
    if (is_material && part.node().is_static() && !part.depends(on_cell_data) && !can_jump(part) &&
        !system_.domain) {
      const Expr position = tree_.coordinate(term.node().flux_term().outer);
      near[part.id] = far[part.id] = substituted(part, {{position.id, system_.grid.spacing / 2 + position}});
      continue;
    }
    const Expr own = mirrored(part);
    near[part.id] = is_material ? own : 0.5 * (own + shift(own, beyond));
    far[part.id] = is_material ? shift(own, beyond) : near[part.id];
  }
  return harmonic_mean(substituted(written, near), substituted(written, far));
}

Expr Discretizer::gradient_on_faces(Expr operand, Axis along, Expr term, const Regions* regions) {
  const Axis outer = term.node().flux_term().outer;
  const double h = system_.grid.spacing;
  const Ramped ramp = ramped(operand);
  const Expr u = value(ramp.rest, true);
  const Expr slope = ramp.slopes[static_cast<int>(along)];
  if (along == outer) return (1 / h) * rise(u, high_side(outer)) + slope;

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
  for (const Side side : sides_across(along)) {
    const auto is_even = [&](int slot) {
      const WallCondition& wall = system_.field_in(slot).walls[index_of(side)];
      return wall.is_insulated() || !wall.has_ghosts;
    };
    if (closed_walls(term)[index_of(side)] && std::ranges::all_of(slots_in(operand), is_even))
      weight = weight + walls_.is_beside(side);
  }
  return weight * difference + slope;
}

/// What a flux that is no diffusion carries through the faces on the domain's edge, where that has a
/// condition.
Expr Discretizer::through_edge(Expr term) {
  const FluxTerm form = term.node().flux_term();
  std::map<NodeId, Expr> on_edge;
  if (form.closure.is_closed_at_edge) return tree_.constant(0);
  for (const int slot : slots_in(term)) {
    const WallCondition& edge = system_.field_in(slot).edge;
    if (edge.kind == Wall::Kind::value) on_edge[tree_.slot(slot).id] = edge.data.value;
  }
  for (const Expr part : pointwise_inputs(term.a())) on_edge.try_emplace(part.id, part);
  const Expr is_free = indicator(*system_.domain, Regions::free);
  const Side low = low_side(form.outer);
  const Expr open = aperture(form.outer) * (is_free * shift(is_free, towards(opposite(low))));
  const Expr one = tree_.constant(1);
  const Expr outward = shift(open, towards(low)) - open - through_diagonals(term, one, one, *system_.domain);
  return call(Op::gate, outward,
              (1 / system_.grid.spacing) * outward * mirrored(substituted(term.a(), on_edge)));
}

/// What a term brings to the cells beside a wall through it.
Expr Discretizer::term_through_wall(Expr term, Side side) {
  const FluxTerm form = term.node().flux_term();
  if (form.outer != normal_of(side)) return tree_.constant(0);
  const Expr flux = face_flux(term, form.inner ? regions_of(term.b()) : system_.domain.get());
  const Expr outward = is_low(side) ? -shift(flux, towards(side)) : flux;
  return call(Op::gate, walls_.is_beside(side),
              (1 / system_.grid.spacing) * walls_.face_share(side) * outward);
}

Expr Discretizer::term_through_outline(Expr term, Flow::Through through, Expr weight) {
  const FluxTerm form = term.node().flux_term();
  const Regions* regions = regions_of(term.b());
  if (regions == nullptr || (form.inner && form.inner != form.outer)) return tree_.constant(0);
  if (form.inner)
    return std::pow(system_.grid.spacing, -2) *
           outline_flux(term.a(), term.b(), *regions, {form.outer, through, weight}).flux /
           swept_length(tree_);
  if (through == Flow::Through::edge) return value(weight, false) * through_edge(term);
  return value(weight, false) * (through_faces(term, system_.domain.get()) - through_faces(term, regions));
}

}  // namespace equipde
