// The discretizer's part for what diffusion carries through walls and outlines, and for the flows that add it
// up.
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "data/error.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/equations/discretizer.hpp"
#include "solver/equations/layers.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

/// The sum of the sizes of a cell's weights on a straight edge that lies on its face.
constexpr double edge_gain = 8;

/// In cells of the conductor. Convection with less resistance would shorten the steps for little gain.
constexpr double least_resistance = 0.2;

/// The cuts of one owner, each with a weight, gathered into their cells.
class WeightedCuts {
 public:
  WeightedCuts(Tree& tree, const Block& block, std::span<const Cut> cuts,
               std::function<double(const Cut&)> weight)
      : tree_(tree), block_(block), cuts_(cuts), weight_(std::move(weight)), total_(total()) {}

  /// The sum of the weights in each cell.
  [[nodiscard]] Expr weights() const { return total_; }

  /// The weighted mean in each cell. Cells without cuts get some cut's value, which is sure to be finite.
  template <class Value>
  [[nodiscard]] Expr mean(const Value& value) const {
    const Field& totals = tree_.cell_data_at(total_.node().index).cells;
    Field means(grid_.x.cells, grid_.y.cells);
    const auto own = std::ranges::find_if(cuts_, [&](const Cut& cut) { return block_.owns(cut.cell); });
    const double first =
        block_.processes.first(own == cuts_.end() ? std::nullopt : std::optional(value(*own))).value_or(0);
    std::ranges::fill(means.values, first);
    for (const Cut& cut : cuts_) {
      const double total = totals.values[cut.cell];
      if (total > 0) means.values[cut.cell] += weight_(cut) / total * (value(cut) - first);
    }
    return tree_.cell_data({grid_, std::move(means)});
  }

  /// With its static parts read on the outline, in place of the cell's centre. What is compared with the
  /// centre is read at the cuts' feet, if it is smooth.
  [[nodiscard]] Expr on_outline(Expr written, bool is_compared = true) const {
    std::map<NodeId, Expr> parts;
    for (const Expr part : pointwise_inputs(written)) {
      if (!part.node().is_static()) {
        parts[part.id] = part;
        continue;
      }
      PointSampler sampler(part);
      const bool takes_foot = is_compared && !can_jump(part) && !sampler.reads_cell_data();
      parts[part.id] = mean(
          [&](const Cut& cut) { return takes_foot ? sampler(cut.foot[0], cut.foot[1]) : cut.read(sampler); });
    }
    return substituted(written, parts);
  }

 private:
  [[nodiscard]] Expr total() const {
    Field sums(grid_.x.cells, grid_.y.cells);
    for (const Cut& cut : cuts_) sums.values[cut.cell] += weight_(cut);
    return tree_.cell_data({grid_, std::move(sums)});
  }

  Tree& tree_;
  const Block& block_;
  const Grid& grid_ = block_.grid;
  std::span<const Cut> cuts_;
  std::function<double(const Cut&)> weight_;
  Expr total_;
};

/// The conditions of an operand's fields on one part of a boundary.
struct JointPart {
  Expr applies;
  std::map<NodeId, Expr> values;  ///< By slot's node, as are the next.
  std::map<NodeId, Expr> gradients;
};

/// Parts on which one of the fields has a given flux are left out, since that stands for all terms.
std::vector<JointPart> joint_parts(Expr u, const std::function<WallCondition(int slot)>& condition_of) {
  constexpr std::size_t most_parts = 256;
  std::vector<JointPart> joint{{u.tree->constant(1)}};
  for (const int slot : slots_in(u)) {
    const WallCondition condition = condition_of(slot);
    std::vector<JointPart> refined;
    for (const auto& [applies, kind, data] : condition.all_parts()) {
      if (std::isnan(data.constant().value_or(0)))
        throw InputError(condition.data.where,
                         "a time derivative diffuses, but its condition on this boundary does not follow "
                         "from its field's");
      for (JointPart part : kind == Wall::Kind::flux ? std::vector<JointPart>() : joint) {
        part.applies = part.applies == applies ? applies : part.applies * applies;
        (kind == Wall::Kind::value ? part.values : part.gradients)[u.tree->slot(slot).id] = data;
        refined.push_back(std::move(part));
      }
    }
    if (refined.size() > most_parts)
      throw InputError(condition.data.where,
                       "the fields under one derivative split this boundary into too many parts");
    joint = std::move(refined);
  }
  return joint;
}

/// The fields whose values on the edge follow from each other's, starting from one.
std::set<int> coupled_on_edge(const System& system, int first) {
  std::set<int> coupled{first};
  for (int round = 0; round < system.size(); ++round) {
    for (int slot = 0; slot < system.size(); ++slot) {
      std::vector<int> linked{slot};
      for (const BoundaryPart& part : system.field_in(slot).edge.all_parts())
        std::ranges::copy(slots_in(part.data), std::back_inserter(linked));
      if (std::ranges::find_first_of(linked, coupled) != linked.end())
        coupled.insert(linked.begin(), linked.end());
    }
  }
  return coupled;
}

/// A flux through the edge, after one Newton step on u_edge = u + distance · gradient(u_edge) for the coupled
/// fields. That is exact for convection and for one exchange. All of them take the same step, so what one
/// loses another gains.
Expr with_edge_values(const System& system, const WeightedCuts& cuts, Expr flux, int own, Expr own_gradient) {
  Tree& tree = *system.tree;
  const auto slope_in = [&](Expr formula, int slot) {
    const auto slopes = partials(formula);
    return slopes.contains(tree.slot(slot).id) ? slopes.at(tree.slot(slot).id) : tree.constant(0);
  };
  const Expr in_cell = cuts.on_outline(flux);
  Expr biot = tree.constant(0);
  Expr per_distance = biot;
  Expr to_values = biot;
  for (const int slot : coupled_on_edge(system, own)) {
    const std::vector<BoundaryPart> parts =
        slot == own ? std::vector<BoundaryPart>{{tree.constant(1), Wall::Kind::gradient, own_gradient}}
                    : system.field_in(slot).edge.all_parts();
    for (const auto& [applies, kind, written] : parts) {
      const Expr data = cuts.on_outline(written);
      const Expr share = cuts.on_outline(applies);
      const Expr response = share * slope_in(in_cell, slot);
      if (kind == Wall::Kind::value) to_values = to_values + response * (data - tree.slot(slot));
      if (kind != Wall::Kind::gradient) continue;
      per_distance = per_distance + system.grid.spacing * response * data;
      biot = biot + system.grid.spacing * share * call(Op::max, -slope_in(data, slot), 0);
    }
  }
  const Expr distance =
      call(Op::max, cuts.mean([](const Cut& cut) { return cut.distance; }), least_resistance - 1 / biot);
  return in_cell + to_values + distance / (1 + distance * biot) * per_distance;
}

/// Keeps the derivatives in `u` as they are, but that second ones vanish where their field is fixed.
std::map<NodeId, Expr> with_derivatives(Expr u, std::map<NodeId, Expr> values) {
  Tree& tree = *u.tree;
  const auto is_fixed = [&](int slot) { return values.contains(tree.slot(slot).id); };
  for (const Expr part : pointwise_inputs(u)) {
    if (part.node().is_stencil())
      values[part.id] =
          is_second_order(part) && std::ranges::any_of(slots_in(part), is_fixed) ? tree.constant(0) : part;
  }
  return values;
}

/// Whether `u` changes sign about its value where its slots have their `fixed` ones and its derivatives
/// vanish. Values that are no constants may be any.
bool is_odd(Expr u, const std::map<NodeId, Expr>& fixed) {
  const std::vector<Expr> inputs = pointwise_inputs(u);
  const auto at = [&](double distance) {
    std::map<NodeId, Expr> values{{u.tree->time().id, u.tree->constant(0.3)}};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto given = fixed.find(inputs[i].id);
      const double centre = inputs[i].node().is_stencil()
                                ? 0
                                : (given == fixed.end() ? 0.37 : given->second.constant().value_or(0.37));
      const double away = inputs[i].depends(on_slots) ? distance / (1.3 + i) : 0;
      values[inputs[i].id] = u.tree->constant(centre + away * (1 + std::abs(centre)));
    }
    for (const int sum : indices_in(u, Node::Kind::sum))
      values[u.tree->sum(sum, u.tree->constant(0)).id] = u.tree->constant(0.3);
    return substituted(u, values).constant().value_or(NAN);
  };
  return std::ranges::all_of(std::array{0.1, 0.7}, [&](double distance) {
    return std::abs(at(distance) + at(-distance) - 2 * at(0)) <=
           1e-12 * (std::abs(at(distance)) + std::abs(at(0)));
  });
}

}  // namespace

bool Discretizer::ghosts_carry_flux(Expr k, Expr u, Side side) {
  if (!walls_.has(side)) return true;
  const auto [entry, is_new] = ghosts_carry_.try_emplace({k.id, u.id, side});
  if (!is_new) return entry->second;

  std::map<NodeId, Expr> fixed;
  bool has_gradient = false;
  for (const int slot : slots_in(u.depends(on_slots) ? u : k)) {
    const WallCondition& wall = system_.field_in(slot).walls[index_of(side)];
    if (!wall.parts.empty()) return false;
    if (wall.kind == Wall::Kind::value) fixed[tree_.slot(slot).id] = wall.data.value;
    has_gradient = has_gradient || (wall.kind == Wall::Kind::gradient && !wall.is_insulated());
  }
  const int along_normal = tree_.coordinate(normal_of(side)).node().dependence;
  if (u.depends(along_normal)) return entry->second = !u.depends(on_slots) && !k.depends(on_slots);
  if (fixed.empty() && !has_gradient) return entry->second = true;
  if (k.depends(on_slots)) return false;

  const auto is_constant = [](const auto& leaf) { return !leaf.second.depends(on_slots); };
  const bool is_linear = std::ranges::all_of(partials(u), is_constant);
  if (!has_gradient) {
    const auto is_uniform = [](const auto& value) { return value.second.node().is_uniform(); };
    const bool is_odd_inside = std::ranges::all_of(pointwise_inputs(u), [&](Expr part) {
      const std::optional<Diffusing> inner = as_diffusion(part);
      return !inner ||
             (ghosts_carry_flux(inner->k, inner->u, side) && std::ranges::all_of(fixed, is_uniform));
    });
    return entry->second =
               is_odd_inside && (is_linear || (fixed.size() == slots_in(u).size() && is_odd(u, fixed)));
  }
  if (!is_linear || u.node().nesting > 0) return false;
  if (has_layers(k, u, system_)) return false;
  if (!k.depends(along_normal)) return entry->second = true;
  if (!k.node().is_static()) return false;
  const Field differs =
      sample_cells(call(Op::gate, walls_.is_beside(side), k - walls_.on(side, k)), system_.grid);
  return entry->second = !system_.block.processes.any(extent_of(differs.values).magnitude() != 0);
}

/// What enters through a wall, times the spacing, in the cells beside it.
Expr Discretizer::wall_flux(Expr k, Expr u, Side side) {
  const auto wall_of = [&](int slot) { return system_.field_in(slot).walls[index_of(side)]; };
  const auto there = [&](Expr formula) { return on_wall(system_, formula, side); };
  const Expr position = tree_.coordinate(normal_of(side));
  const Expr governing = u.depends(on_slots) ? u : k;
  if (std::ranges::none_of(slots_in(governing), [&](int slot) { return wall_of(slot).is_named; }))
    return tree_.constant(0);

  Expr total = tree_.constant(0);
  for (JointPart part : joint_parts(governing, wall_of)) {
    Expr flux = tree_.constant(0);
    for (auto& [id, given] : part.values) {
      const Expr own{&tree_, id};
      given = wall_of(own.node().index).has_ghosts ? there(own) : walls_.on(side, given);
    }
    std::map<NodeId, Expr> on_boundary = with_derivatives(u, part.values);
    const auto at_wall = [&](Expr formula) {
      for (const Expr input : pointwise_inputs(formula)) on_boundary.try_emplace(input.id, there(input));
      return substituted(formula, on_boundary);
    };
    if (!part.values.empty() && u.depends(on_slots)) {
      flux = 2 * mean_between(k, u, [&](Expr slot) { return at_wall(slot); }) * (at_wall(u) - u);
    } else {
      for (const auto& [id, slope] : partials(u, on_slots | position.node().dependence)) {
        const auto gradient = part.gradients.find(id);
        if (gradient != part.gradients.end())
          flux = flux + at_wall(slope) * at_wall(face_means(gradient->second, k, side, system_));
        if (id == position.id) flux = flux + (is_low(side) ? -1 : 1) * at_wall(slope);
      }
      flux = system_.grid.spacing * at_wall(k) * flux;
    }
    total = total + call(Op::gate, walls_.on(side, part.applies), flux);
  }
  return call(Op::gate, walls_.is_beside(side),
              walls_.face_share(side) * system_.wall_aperture(side) * mirrored(total));
}

/// The mean of k as the fields in u pass from their values in the cell to those on a boundary.
Expr Discretizer::mean_between(Expr k, Expr u, const std::function<Expr(Expr slot)>& on_boundary) {
  const std::vector<int> slots = slots_in(u);
  Expr mean = tree_.constant(0);
  for (const auto [share, weight] : mean_rule(k, slots)) {
    std::map<NodeId, Expr> values;
    for (const Expr part : pointwise_inputs(k)) {
      const bool passes =
          part.node().kind == Node::Kind::slot && std::ranges::count(slots, part.node().index) > 0;
      values[part.id] = passes ? (1 - share) * part + share * on_boundary(part) : part;
    }
    mean = mean + weight * substituted(k, values);
  }
  return mean;
}

std::span<const Cut> Discretizer::cuts_of(const Regions& regions, int owner, bool is_cut) const {
  return is_cut && owner == Regions::outside ? system_.cut_cells->edge : regions.cuts(owner);
}

Discretizer::OutlineFlux Discretizer::outline_flux(Expr k, Expr u, const Regions& regions,
                                                   const CutFilter& filter) {
  const Expr zero = tree_.constant(0);
  const Expr section = swept_length(tree_);
  const double h = system_.grid.spacing;
  const bool is_cut = !filter.axis && takes_cut_cells(u);
  OutlineFlux total{zero, zero, zero};
  for (int owner = 0; owner < regions.owner_count(); ++owner) {
    if (!(regions.has_outline(owner) || (is_cut && owner == Regions::outside)) ||
        (filter.through && (filter.through == Flow::Through::edge) != (owner == Regions::outside)))
      continue;
    for (const JointPart& part :
         joint_parts(u, [&](int slot) { return system_.field_in(slot).condition_on(owner); })) {
      PointSampler share(part.applies * filter.weight.value_or(tree_.constant(1)) * section);
      const auto weighted = [&](double Cut::* weight) {
        return WeightedCuts(
            tree_, system_.block, cuts_of(regions, owner, is_cut), [&, weight](const Cut& cut) {
              return filter.axis.value_or(cut.axis) == cut.axis ? cut.*weight * cut.read(share) : 0;
            });
      };
      if (!part.values.empty()) {
        // The value is reached at the outline's true distance.
        const WeightedCuts cuts = weighted(&Cut::conductance);
        const auto on_outline = [&](Expr slot) {
          return part.values.contains(slot.id) ? cuts.on_outline(part.values.at(slot.id)) : slot;
        };
        const Expr conductance =
            cuts.weights() * (has_layers(k, u, system_) ? cuts.mean(conductivity_up_to_cuts(k, system_.block))
                                                        : mirrored(mean_between(k, u, on_outline)));
        const Expr there = cuts.on_outline(substituted(u, with_derivatives(u, part.values)));
        total.flux = total.flux + conductance * (mirrored(there) - value(u, true));
        total.gain = total.gain + call(Op::abs, conductance);
      }
      for (const auto& [id, slope] : partials(u)) {
        const auto given = part.gradients.find(id);
        if (given == part.gradients.end() || given->second.constant() == 0 || u.node().nesting > 0) continue;
        const WeightedCuts cuts = weighted(&Cut::length);
        const Expr flux = k * slope * given->second;
        const Expr there = flux.depends(on_slots)
                               ? with_edge_values(system_, cuts, flux, tree_[id].index, given->second)
                               : cuts.on_outline(flux, false);
        total.response = total.response + h * cuts.weights() * mirrored(there);
      }
    }
  }
  total.flux = total.flux + total.response;
  return total;
}

/// A fixed value very near a cell's centre would make that cell arbitrarily stiff. Scaling its row down acts
/// as a larger heat capacity in a cell that the value all but pins, which keeps second order.
Expr Discretizer::slowing(const Regions& regions, Expr u, bool is_cut) {
  const Field volumes = sample_cells(is_cut ? system_.volume() : tree_.constant(1), system_.grid);
  std::map<std::size_t, double> gains;
  for (int owner = 0; owner < regions.owner_count(); ++owner) {
    Expr fixed = tree_.constant(0);
    for (const JointPart& part :
         joint_parts(u, [&](int slot) { return system_.field_in(slot).condition_on(owner); })) {
      if (!part.values.empty()) fixed = fixed + part.applies;
    }
    PointSampler is_fixed(fixed);
    for (const Cut& cut : cuts_of(regions, owner, is_cut)) {
      // A cut across a line between centres takes the place of a face.
      const double saved = is_cut && owner == Regions::outside ? 0 : 2;
      gains.try_emplace(cut.cell, edge_gain).first->second +=
          ((cut.read(is_fixed) != 0 ? cut.conductance : 0) - saved) / volumes.values[cut.cell];
    }
  }
  const auto is_stiff = [&](const auto& cell) {
    return cell.second > edge_gain && system_.block.owns(cell.first);
  };
  if (!system_.block.processes.any(std::ranges::any_of(gains, is_stiff))) return tree_.constant(1);
  Field scales(system_.grid.x.cells, system_.grid.y.cells);
  std::ranges::fill(scales.values, 1);
  for (const auto& [cell, gain] : gains) scales.values[cell] = edge_gain / std::max(gain, edge_gain);
  return tree_.cell_data({system_.grid, std::move(scales)});
}

/// As `wall_flux`, by whichever means the term takes.
Expr Discretizer::diffusion_through_wall(Diffusing written, Closure closure, Side side) {
  const Expr k = written.k;
  const Expr u = ramped(written.u).rest;
  if (closure.is_closed[index_of(side)] || u.node().is_uniform()) return tree_.constant(0);
  if (!ghosts_carry_flux(k, u, side)) return wall_flux(k, u, side);
  const Conductances faces = open_conductances(k, u, closure);
  Expr flux = faces.on(side) * rise(value(u, true), side);
  if (closure.takes_flux_form || !suits_wide_stencils(k, u)) {
    // What the corners' fluxes carry along a wall adds up to those at its ends, which it shares with its
    // neighbours.
    for (const Side end : sides_across(tangent_of(side))) {
      if (walls_.has(end))
        flux =
            flux + call(Op::gate, walls_.is_beside(end), 0.5 * corner_flux(faces, value(u, true), side, end));
    }
  }
  return call(Op::gate, walls_.is_beside(side), flux / swept_length(tree_));
}

/// A cell whose row is not scaled by its volume gains more or less than its faces bring. The outline that
/// pins it makes up the difference.
Expr Discretizer::diffusion_through_outline(Expr term, Flow::Through through, Expr weight) {
  const Diffusing written = *as_diffusion(term);
  const Expr u = ramped(written.u).rest;
  const Regions* regions = regions_of(u);
  if (regions == nullptr || term.node().closure().is_closed_at_edge) return tree_.constant(0);
  const Expr flux = outline_flux(written.k, u, *regions, {.through = through, .weight = weight}).flux;
  const bool is_cut = takes_cut_cells(u);
  const Expr excess =
      system_.volume() - (is_cut ? system_.volume() : tree_.constant(1)) / slowing(*regions, u, is_cut);
  const Expr is_unheld = call(
      Op::equal, outline_flux(tree_.constant(1), u, *regions, {.through = Flow::Through::holds}).gain, 0);
  return std::pow(system_.grid.spacing, -2) * flux / swept_length(tree_) +
         (through == Flow::Through::edge ? is_unheld : 1 - is_unheld) * value(weight, false) * excess *
             value(term, false);
}

Expr Discretizer::inflow(const Equation& equation, const Flow& flow, Expr weight) {
  const bool is_wall = flow.through == Flow::Through::wall;
  const double per_area = std::pow(system_.grid.spacing, -2);
  Expr total = is_wall ? system_.volume() * value(equation.wall_sources[index_of(flow.side)], false)
                       : tree_.constant(0);
  for (const Expr term : divergence_terms(*equation.balance)) {
    const std::optional<Expr> coefficient = coefficient_of(*equation.balance, term);
    if (!coefficient)
      throw InputError(flow.field.where,
                       "a flow needs an equation that is linear in its terms of divergence form");
    const std::optional<Diffusing> diffusing = as_diffusion(term);
    Expr flux = tree_.constant(0);
    if (!diffusing) {
      flux = is_wall ? term_through_wall(term, flow.side) : term_through_outline(term, flow.through, weight);
    } else if (is_wall) {
      flux = per_area * diffusion_through_wall(*diffusing, term.node().closure(), flow.side);
    } else {
      flux = diffusion_through_outline(term, flow.through, weight);
    }
    total = total + value(*coefficient, false) * flux;
  }
  if (is_wall) total = value(walls_.on(flow.side, walls_.exactly_on(flow.side, weight)), false) * total;
  return call(Op::gate, equation.free_cells.value_or(tree_.constant(1)), total);
}

}  // namespace equipde
