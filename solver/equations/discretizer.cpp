#include "solver/equations/discretizer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/sweeper.hpp"
#include "solver/equations/balance.hpp"
#include "solver/equations/layers.hpp"
#include "solver/equations/materials.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/sampler.hpp"
#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

using Role = Sensitivity::Role;

/// Formulas are stored to save work up to this many, since each is a plane to read at every level.
constexpr std::size_t most_stored = 16;
constexpr int cheap_operations = 3;

/// Relative to the best conductor's. It is finite in f32, and what it lets through is below any round-off.
constexpr double insulator_resistance = 1e30;

bool is_costly(Expr formula) {
  int operations = 0;
  for (const NodeId id : formula.tree->below({&formula.id, 1})) {
    const Node& node = (*formula.tree)[id];
    if (node.kind == Node::Kind::lookup) return true;
    if (node.kind != Node::Kind::pointwise) continue;
    if (traits_of(node.op()).is_costly) return true;
    ++operations;
  }
  return operations > cheap_operations;
}

/// 0 where k follows the solution through grad_sq(u) alone and falls with it, as in Perona-Malik diffusion,
/// which then is no stiffer than with k frozen; elsewhere 1.
Expr stiffens(Expr k, Expr u) {
  Tree& tree = *k.tree;
  const Expr stand_in = tree.slot(std::numeric_limits<int>::max());
  const std::map<NodeId, Expr> slopes = partials(substituted(k, {{grad_sq(u).id, stand_in}}));
  if (slopes.size() != 1 || !slopes.contains(stand_in.id)) return tree.constant(1);
  return call(Op::less, tree.constant(0), substituted(slopes.at(stand_in.id), {{stand_in.id, grad_sq(u)}}));
}

}  // namespace

void Discretizer::distrust_changing_materials() {
  trusts_changing_materials_ = false;
  changing_materials_.clear();
  values_.clear();
}

Expr Discretizer::indicator(const Regions& regions, int owner) {
  const auto [entry, is_new] = indicators_.try_emplace({&regions, owner});
  if (is_new) entry->second = tree_.cell_data(regions.indicator(owner));
  return entry->second;
}

Expr Discretizer::value(Expr written, bool feeds_stencil) {
  const Node node = written.node();
  if (node.is_uniform()) return written;
  if (const auto found = values_.find({written.id, feeds_stencil}); found != values_.end())
    return found->second;
  Expr result = written;
  if (node.is_static()) {
    // Past a wall stored values are mirrored, where the formula would continue.
    const bool saves_work = !feeds_stencil && stored_.size() < most_stored && is_costly(written);
    if (saves_work || system_.domain) result = stored(written);
  } else if (node.kind == Node::Kind::slot) {
    result = slot(node.index);
  } else if (const std::optional<Diffusing> diffusing = as_diffusion(written)) {
    result = diffusion(*diffusing, node.closure());
  } else if (node.kind == Node::Kind::derivative) {
    result = derivative(written);
  } else if (node.kind == Node::Kind::flux) {
    result = node.flux_term().inner ? directed_diffusion(written) : transport(written);
  } else if (node.a >= 0) {
    const Expr a = value(written.a(), feeds_stencil);
    result = tree_.rebuilt(node, a, value(written.b(), feeds_stencil));
  }
  return values_[{written.id, feeds_stencil}] = result;
}

/// A held cell keeps its first value, so a value that changes is put in here.
Expr Discretizer::slot(int unknown) {
  const SystemField& equation = system_.field_in(unknown);
  Expr u = tree_.slot(unknown);
  for (int i = 0; i < std::ssize(equation.holds); ++i) {
    const Expr held = equation.holds[i].value;
    if (!held.depends(on_arguments)) continue;
    const Expr is_held = indicator(*equation.regions, Regions::first_held + i);
    u = (1 - is_held) * u + is_held * mirrored(held);
  }
  return u;
}

Expr Discretizer::stored(Expr formula) {
  if (const auto found = stored_.find(formula.id); found != stored_.end()) return found->second;
  if (formula.node().kind == Node::Kind::cell_data && !system_.domain) return formula;
  Field cells = sample_cells(formula, system_.grid);
  if (system_.domain) system_.domain->fill_outside(cells);
  const Expr cell_data = tree_.cell_data({system_.grid, std::move(cells)});
  return stored_[formula.id] = cell_data;
}

/// With all its static parts stored, so that it is even about an insulated wall.
Expr Discretizer::mirrored(Expr written) {
  std::map<NodeId, Expr> parts;
  for (const Expr part : pointwise_inputs(written))
    parts[part.id] = part.node().is_static() ? stored(part) : value(part, true);
  return substituted(written, parts);
}

/// Splits off the part that is linear along a periodic axis, which would jump at its seam.
Discretizer::Ramped Discretizer::ramped(Expr written) {
  Ramped result{written, {tree_.constant(0), tree_.constant(0)}};
  for (const Axis axis : {Axis::x, Axis::y}) {
    const Expr position = tree_.coordinate(axis);
    const std::optional<Expr> slope =
        walls_.has(low_side(axis)) ? std::nullopt : coefficient_of(result.rest, position);
    if (!slope || !slope->node().is_uniform()) continue;
    result.slopes[static_cast<int>(axis)] = *slope;
    result.rest = substituted(result.rest, {{position.id, tree_.constant(0)}});
  }
  return result;
}

Expr Discretizer::diffusion(Diffusing written, Closure closure) {
  const Expr k = written.k;
  const Ramped operand = ramped(written.u);
  const Expr u = operand.rest;
  const bool is_data = !u.depends(on_slots) && !k.depends(on_slots) && u.node().nesting == 0;
  if (is_data && k.constant() == 1 && !tree_.is_axisymmetric) return lap(u);

  const bool is_wide = u.node().is_uniform()
                           ? !closure.takes_flux_form && regions_of(k) == nullptr && !can_jump(k)
                           : !closure.takes_flux_form && suits_wide_stencils(k, u);
  if (!is_wide) return compact_div_grad(k, operand, closure);
  Expr result = u.node().is_uniform() ? tree_.constant(0) : wide_div_grad(k, u);
  for (const Derivative which : {Derivative::dx, Derivative::dy}) {
    const Expr slope = operand.slopes[which == Derivative::dx ? 0 : 1];
    if (slope.constant() != 0) result = result + slope * tree_.derivative(which, mirrored(k));
  }
  return result;
}

/// Beside a jump in k the gradient jumps too, while the flux does not.
std::optional<Expr> Discretizer::gradient_from_fluxes(const Ramped& operand, Axis axis) {
  const std::vector<int> slots = slots_in(operand.rest);
  if (slots.size() != 1 || operand.rest.node().nesting > 0) return std::nullopt;
  const std::optional<Expr>& k = system_.field_in(slots.front()).conductivity;
  if (!k || !k->node().is_static() || k->constant() || is_smooth_material(*k)) return std::nullopt;

  const Conductances faces = conductances(*k, operand.rest, system_.domain.get());
  const double h = system_.grid.spacing;
  const Expr u = value(operand.rest, true);
  const Expr slope = operand.slopes[static_cast<int>(axis)];
  const Expr is_free = system_.domain ? indicator(*system_.domain, Regions::free) : tree_.constant(1);
  Expr flux = tree_.constant(0);
  Expr count = flux;
  for (const Side side : sides_across(axis)) {
    flux = flux + faces.on(side) * ((is_low(side) ? -1 / h : 1 / h) * rise(u, side) + slope);
    count = count + shift(is_free, towards(side));
  }
  const Expr own = stored(*k) * count;
  const Expr result = call(Op::gate, own, flux / own);
  tree_.describe(result, {{tree_.constant(4 / h), u, Role::first_derivative}});
  return result;
}

Expr Discretizer::derivative(Expr written) {
  const Derivative which = written.node().derivative();
  const Ramped ramp = ramped(written.a());
  if (is_gradient(written)) {
    if (const std::optional<Expr> gradient = gradient_from_fluxes(ramp, axis_of(written))) return *gradient;
  }
  const Expr operand = ramp.rest;
  if (operand != written.a()) {
    const Expr rest = value(tree_.derivative(which, operand), true);
    return is_gradient(written) ? rest + ramp.slopes[static_cast<int>(axis_of(written))] : rest;
  }
  if (!operand.depends(on_slots) && operand.node().nesting == 0) return written;
  if (regions_of(operand) == nullptr) return tree_.derivative(which, value(operand, true));

  const Expr one = tree_.constant(1);
  Conductances open{one, one, one};
  if (system_.domain) open = open.within(indicator(*system_.domain, Regions::free));
  const bool is_second = order_of(which) == 2;
  const double scale = std::pow(system_.grid.spacing, is_second ? -2 : -1);
  const Expr u = value(operand, true);
  const Expr result = scale * open_difference(which, open, u);
  tree_.describe(result, {{tree_.constant(scale * (which == Derivative::p ? 4 : 2)), u,
                           is_second ? Role::second_derivative : Role::first_derivative}});
  return result;
}

/// Held regions bound an expression of one unknown. For one of several, they are cells like any other.
const Regions* Discretizer::regions_of(Expr u) const {
  const std::vector<int> slots = slots_in(u);
  const auto regions = [&](int f) { return system_.field_in(f).regions.get(); };
  const bool is_shared =
      std::ranges::all_of(slots, [&](int f) { return regions(f) == regions(slots.front()); });
  return !slots.empty() && is_shared ? regions(slots.front()) : system_.domain.get();
}

/// Insulated walls do not count.
bool Discretizer::has_wall(Expr u, Wall::Kind kind, std::span<const Side> sides) const {
  return std::ranges::any_of(slots_in(u), [&](int f) {
    return std::ranges::any_of(sides, [&](Side side) {
      const WallCondition& wall = system_.field_in(f).walls[index_of(side)];
      return wall.kind == kind && !wall.is_insulated();
    });
  });
}

bool Discretizer::is_smooth_material(Expr k) {
  return !can_jump(k) && is_smooth(tree_.cell_data_at(stored(k).node().index), system_.block);
}

bool Discretizer::suits_wide_stencils(Expr k, Expr u) {
  const auto is_mirrored = [&](Side side) { return ghosts_carry_flux(k, u, side); };
  if (tree_.is_axisymmetric || regions_of(u) != nullptr || !std::ranges::all_of(all_sides, is_mirrored))
    return false;
  if (k.node().is_uniform()) return true;
  // A wide stencil would carry a wall's flux with a mean of k over its radius, which is first order.
  if (has_wall(u, Wall::Kind::gradient, all_sides)) return false;
  if (k.node().nesting > 0 || k.depends(on_noise) || can_jump(k)) return false;
  if (k.node().is_static()) return is_smooth_material(k) && !has_layers(k, u, system_);
  return trusts_changing_materials_ && !k.depends(on_cell_data) && regions_of(k) == nullptr &&
         !has_wall(k, Wall::Kind::value, all_sides) && !has_wall(k, Wall::Kind::gradient, all_sides);
}

Expr Discretizer::wide_div_grad(Expr written_k, Expr written_u) {
  const Expr k = mirrored(written_k);
  const Expr u = value(written_u, true);
  if (k.node().is_uniform()) return k * lap(u);
  if (!written_k.node().is_static()) changing_materials_.push_back(k);
  const Expr result = 0.5 * (lap(k * u) + (k * lap(u) - u * lap(k)));
  Expr steepness = tree_.constant(0);
  for (const Side side : all_sides) steepness = steepness + call(Op::abs, rise(u, side));
  tree_.describe(result, {{call(Op::abs, k), lap(u)},
                          {std::pow(system_.grid.spacing, -2) * steepness, k, Role::coefficient}});
  return result;
}

/// A value on all of the edge needs no volumes, since it is met at its true distance along the grid's lines.
bool Discretizer::takes_cut_cells(Expr u, Closure closure) const {
  if (!system_.cut_cells) return false;
  return closure.is_closed_at_edge || !system_.cut_cells->has_whole_walls() || !is_fixed_on_edge(u);
}

bool Discretizer::is_fixed_on_edge(Expr u) const {
  return std::ranges::any_of(slots_in(u),
                             [&](int slot) { return system_.field_in(slot).edge.kind == Wall::Kind::value; });
}

/// Of each cell's high face along an axis. The cell past the low wall has that wall's.
Expr Discretizer::aperture(Axis axis) {
  if (!system_.cut_cells) return tree_.constant(1);
  const Expr inner = system_.cut_cells->apertures[static_cast<int>(axis)];
  if (!walls_.has(low_side(axis))) return inner;
  return inner + walls_.is_at(low_side(axis), -0.5) * (system_.wall_aperture(low_side(axis)) - inner);
}

/// That of the cut cells, without its images past the low walls.
Expr Discretizer::diagonal() {
  return walls_.is_open(Axis::x, {walls_.has(Side::left)}) *
         walls_.is_open(Axis::y, {false, false, walls_.has(Side::bottom)}) * system_.cut_cells->diagonal;
}

Expr Discretizer::compact_div_grad(Expr k, const Ramped& operand, Closure closure) {
  const Expr written_u = operand.rest;
  const bool is_cut = takes_cut_cells(written_u, closure);
  const std::array ramp{system_.grid.spacing * operand.slopes[0], system_.grid.spacing * operand.slopes[1]};
  const Regions* regions = closure.is_closed_at_edge ? nullptr : regions_of(written_u);
  const Conductances faces = open_conductances(k, written_u, closure);
  const Expr u = value(written_u, true);
  Expr sum = flux_divergence(faces, u, ramp);
  Expr gain = flux_gain(faces);
  const Expr section = swept_length(tree_);
  Expr scale =
      tree_.constant(std::pow(system_.grid.spacing, -2)) / (is_cut ? system_.volume() * section : section);
  std::vector<Sensitivity> sensitivities;
  if (regions != nullptr) {
    const OutlineFlux outline = outline_flux(k, written_u, *regions);
    sum = sum + outline.flux;
    gain = gain + outline.gain;
    scale = scale * slowing(*regions, written_u, is_cut);
    sensitivities.push_back({scale, outline.response});
  }
  for (const Side side : all_sides) {
    if (closure.is_closed[index_of(side)] || ghosts_carry_flux(k, written_u, side)) continue;
    const Expr flux = section * wall_flux(k, written_u, side);
    sum = sum + flux;
    sensitivities.push_back({scale, flux});
  }
  sensitivities.push_back({scale * gain, u, Role::second_derivative});
  const Expr stiffening = scale * value(stiffens(k, written_u), false);
  for (const Side side : all_sides)
    sensitivities.push_back({stiffening * call(Op::abs, rise(u, side)), faces.on(side), Role::coefficient});
  const Expr result = scale * sum;
  tree_.describe(result, std::move(sensitivities));
  return result;
}

/// Times their faces' swept lengths, and zero on the walls whose flux the ghosts do not carry.
Conductances Discretizer::open_conductances(Expr k, Expr u, Closure closure) {
  for (const Side side : all_sides) closure.is_closed[index_of(side)] |= !ghosts_carry_flux(k, u, side);
  const Regions* regions = closure.is_closed_at_edge ? system_.domain.get() : regions_of(u);
  Conductances faces = conductances(k, u.node().is_uniform() ? k : u, regions);
  const Expr across_x = walls_.is_open(Axis::x, closure.is_closed);
  const Expr across_y = walls_.is_open(Axis::y, closure.is_closed);
  const Expr section = swept_length(tree_);
  const Expr side = section * walls_.face_share(Side::right);
  if (takes_cut_cells(u, closure)) {
    faces.add_diagonals(side * diagonal(), indicator(*regions, Regions::free));
    faces.right = aperture(Axis::x) * faces.right;
    faces.top = aperture(Axis::y) * faces.top;
  }
  return {call(Op::gate, across_x, side * faces.right), call(Op::gate, across_y, section * faces.top),
          call(Op::gate, across_x * across_y, side * faces.corner), faces.diagonals};
}

Conductances Discretizer::conductances(Expr k, Expr u, const Regions* regions) {
  const Expr is_free = regions != nullptr ? indicator(*regions, Regions::free) : tree_.constant(1);
  if (const auto layered = layered_conductances(k, u, system_)) return layered->within(is_free);
  if (k.node().is_static() && !k.constant()) {
    const Expr cells = stored(k);
    Extent range = extent_of(tree_.cell_data_at(cells.node().index).cells.values);
    system_.block.processes.merge({&range, 1});
    if (range.low >= 0 && range.high > 0) {
      const Expr resistance =
          call(Op::min, range.high / call(Op::abs, cells * is_free), insulator_resistance);
      const auto [entry, is_new] = stored_.try_emplace(resistance.id);
      if (is_new) entry->second = tree_.cell_data({system_.grid, sample_cells(resistance, system_.grid)});
      return Conductances::of_resistance(entry->second, range.high);
    }
  }
  const std::vector<int> diffusing = slots_in(u);
  std::map<NodeId, Expr> averaged;
  std::map<NodeId, Expr> local;
  for (const Expr part : pointwise_inputs(k)) {
    const bool is_diffusing =
        part.node().kind == Node::Kind::slot && std::ranges::count(diffusing, part.node().index) > 0;
    (is_diffusing ? averaged : local)[part.id] = mirrored(part);
  }
  return Conductances::of(k, averaged, local, mean_rule(k, diffusing)).within(is_free);
}

}  // namespace equipde
