#include "solver/equations/discretizer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/sweeper.hpp"
#include "solver/equations/layers.hpp"
#include "solver/equations/materials.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

using Role = Sensitivity::Role;

/// Formulas are stored to save work up to this many, since each is a plane to read at every level.
constexpr std::size_t most_stored = 16;
constexpr int cheap_operations = 3;

/// Relative to the best conductor's. It is finite in f32, and what it lets through is below any round-off.
constexpr double insulator_resistance = 1e30;

/// How far inside a wall its conductivity is read, in cells, in case the material ends exactly there.
constexpr double wall_inset = 1e-6;

/// The sum of the sizes of a cell's weights on a straight edge that lies on its face.
constexpr double edge_gain = 8;

/// In cells. Nearer than this, strong convection would shorten the steps for little gain.
constexpr double least_convection_distance = 0.2;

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

/// The first derivative of data that are linear along its axis. Unlike a stencil it does not see x jump at a
/// periodic seam, so that grad_dot(u, x) is transport there too.
std::optional<Expr> linear_slope(Expr data, Derivative which) {
  if (order_of(which) == 2 || data.depends(on_cell_data | on_noise)) return std::nullopt;
  const Expr position = data.tree->coordinate(which == Derivative::dx ? Axis::x : Axis::y);
  if (!data.depends(position.node().dependence)) return data.tree->constant(0);
  return coefficient_of(data, position);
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
  [[nodiscard]] Expr mean(Value value) const {
    const Field& totals = tree_.cell_data_at(total_.node().index).cells;
    Field means(grid_.x.cells, grid_.y.cells);
    const auto own = std::ranges::find_if(cuts_, [&](const Cut& cut) { return block_.owns(cut.cell); });
    const double first =
        *block_.processes.first(own == cuts_.end() ? std::nullopt : std::optional(value(*own)));
    std::ranges::fill(means.values, first);
    for (const Cut& cut : cuts_) {
      const double total = totals.values[cut.cell];
      if (total > 0) means.values[cut.cell] += weight_(cut) / total * (value(cut) - first);
    }
    return tree_.cell_data({grid_, std::move(means)});
  }

  /// With its static parts read on the outline, in place of the cell's centre.
  [[nodiscard]] Expr on_outline(Expr written) const {
    std::map<NodeId, Expr> parts;
    for (const Expr part : pointwise_inputs(written)) {
      if (!part.node().is_static()) {
        parts[part.id] = part;
        continue;
      }
      PointSampler sampler(part);
      parts[part.id] = mean([&](const Cut& cut) { return cut.read(sampler); });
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

}  // namespace

void Discretizer::distrust_changing_materials() {
  trusts_changing_materials_ = false;
  changing_materials_.clear();
  values_.clear();
}

bool Discretizer::is_second_derivative(const Node& node) {
  return node.kind == Node::Kind::div_grad || (node.kind == Node::Kind::flux && node.flux_term().inner) ||
         (node.kind == Node::Kind::derivative && order_of(node.derivative()) == 2);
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
  } else if (node.kind == Node::Kind::derivative) {
    result = derivative(written);
  } else if (node.kind == Node::Kind::div_grad) {
    const bool is_wide = suits_wide_stencils(written.a(), written.b());
    result = is_wide ? wide_div_grad(written.a(), written.b()) : compact_div_grad(written.a(), written.b());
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

Expr Discretizer::derivative(Expr written) {
  const Derivative which = written.node().derivative();
  const Expr operand = written.a();
  if (!operand.depends(on_slots) && operand.node().nesting == 0) {
    const std::optional<Expr> slope = linear_slope(operand, which);
    return slope ? value(*slope, true) : written;
  }
  if (which == Derivative::lap && needs_flux_form(operand))
    return compact_div_grad(tree_.constant(1), operand);
  if (regions_of(operand) == nullptr) return tree_.derivative(which, value(operand, true));

  const Expr one = tree_.constant(1);
  Conductances open{one, one, one};
  if (system_.domain) open = open.within(indicator(*system_.domain, Regions::free));
  const bool is_second = is_second_derivative(written.node());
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

bool Discretizer::suits_wide_stencils(Expr k, Expr u) {
  // A wide stencil would carry a wall's flux with a mean of k over its radius, which is first order.
  if (needs_flux_form(u) || has_wall(u, Wall::Kind::gradient, all_sides)) return false;
  if (k.node().nesting > 0 || k.depends(on_noise) || can_jump(k)) return false;
  if (k.node().is_static())
    return is_smooth(tree_.cell_data_at(stored(k).node().index), system_.block) && !has_layers(k, u, system_);
  return trusts_changing_materials_ && !k.depends(on_cell_data) && regions_of(k) == nullptr &&
         !has_wall(k, Wall::Kind::value, all_sides) && !has_wall(k, Wall::Kind::gradient, all_sides);
}

Expr Discretizer::wide_div_grad(Expr written_k, Expr written_u) {
  const Expr k = mirrored(written_k);
  const Expr u = value(written_u, true);
  if (!written_k.node().is_static()) changing_materials_.push_back(k);
  const Expr result = 0.5 * (lap(k * u) + (k * lap(u) - u * lap(k)));
  Expr steepness = tree_.constant(0);
  for (const Side side : all_sides) steepness = steepness + call(Op::abs, rise(u, side));
  tree_.describe(result, {{call(Op::abs, k), lap(u)},
                          {std::pow(system_.grid.spacing, -2) * steepness, k, Role::coefficient}});
  return result;
}

Expr Discretizer::compact_div_grad(Expr k, Expr written_u) {
  const Regions* regions = regions_of(written_u);
  const Conductances faces = conductances(k, written_u, regions);
  const Expr u = value(written_u, true);
  Expr sum = flux_divergence(faces, u);
  Expr gain = flux_gain(faces);
  Expr scale = tree_.constant(std::pow(system_.grid.spacing, -2));
  std::vector<Sensitivity> sensitivities;
  for (const Side side : all_sides) {
    if (has_wall(written_u, Wall::Kind::gradient, {&side, 1}))
      sum = sum + wall_correction(k, written_u, side);
  }
  if (regions != nullptr) {
    const OutlineFlux outline = outline_flux(k, written_u, *regions);
    sum = sum + outline.flux;
    gain = gain + outline.gain;
    scale = scale * slowing(*regions, written_u);
    sensitivities.push_back({scale, outline.response});
  }
  sensitivities.push_back({scale * gain, u, Role::second_derivative});
  const Expr stiffening = scale * value(stiffens(k, written_u), false);
  for (const Side side : all_sides) {
    Expr face_gain = stiffening * call(Op::abs, rise(u, side));
    // On a wall with a fixed value k(u) is fixed too, however steep it is there.
    if (k.node().nesting == 0 && has_wall(written_u, Wall::Kind::value, {&side, 1}))
      face_gain = face_gain * (1 - is_beside_wall(side));
    sensitivities.push_back({face_gain, faces.on(side), Role::coefficient});
  }
  const Expr result = scale * sum;
  tree_.describe(result, std::move(sensitivities));
  return result;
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
  return Conductances::of(k, averaged, local).within(is_free);
}

/// The coordinate that lies this many cells inside a wall.
Expr Discretizer::inside_wall(Side side, double cells) {
  const GridAxis& axis = system_.block.whole.along(normal_of(side));
  return tree_.constant(axis.low + (is_low(side) ? cells : axis.cells - cells) * system_.grid.spacing);
}

Expr Discretizer::is_beside_wall(Side side) {
  const Expr position = tree_.coordinate(normal_of(side));
  return is_low(side) ? call(Op::less, position, inside_wall(side, 1))
                      : call(Op::less, inside_wall(side, 1), position);
}

/// A wall's face has the conductivity of the cell beside it, and a given gradient needs the wall's own.
Expr Discretizer::wall_correction(Expr k, Expr u, Side side) {
  const Expr position = tree_.coordinate(normal_of(side));
  const Expr is_beside = is_beside_wall(side);
  std::map<NodeId, Expr> in_cell;
  std::map<NodeId, Expr> on_wall;
  for (const Expr part : pointwise_inputs(k)) {
    Expr own = mirrored(part);
    if (part.node().kind == Node::Kind::slot) own = own + 0.5 * rise(own, side);
    in_cell[part.id] = on_wall[part.id] = own;
    if (part.node().is_static() && part.depends(normal_of(side) == Axis::x ? on_x : on_y)) {
      const Expr moved = is_beside * inside_wall(side, wall_inset) + (1 - is_beside) * position;
      on_wall[part.id] = stored(substituted(part, {{position.id, moved}}));
    }
  }
  if (on_wall == in_cell) return tree_.constant(0);
  return (substituted(k, on_wall) - substituted(k, in_cell)) * rise(value(u, true), side);
}

Discretizer::OutlineFlux Discretizer::outline_flux(Expr k, Expr u, const Regions& regions,
                                                   std::optional<Axis> only) {
  const Expr zero = tree_.constant(0);
  const double h = system_.grid.spacing;
  OutlineFlux total{zero, zero, zero};
  for (int owner = 0; owner < regions.owner_count(); ++owner) {
    if (!regions.has_outline(owner)) continue;
    std::map<NodeId, Expr> fixed;
    std::map<NodeId, Expr> halfway;
    for (const int f : slots_in(u)) {
      const WallCondition condition = system_.field_in(f).condition_on(owner);
      if (condition.kind == Wall::Kind::value) fixed[tree_.slot(f).id] = condition.data.value;
    }
    if (!fixed.empty()) {
      // The value is reached at the outline's true distance. As at a wall, second derivatives vanish there.
      const WeightedCuts cuts(tree_, system_.block, regions.cuts(owner), [&](const Cut& cut) {
        return only.value_or(cut.axis) == cut.axis ? 1 / cut.distance : 0;
      });
      for (const auto& [id, given] : fixed) halfway[id] = 0.5 * (Expr{&tree_, id} + cuts.on_outline(given));
      for (const Expr part : pointwise_inputs(u)) {
        const auto is_fixed = [&](int f) { return fixed.contains(tree_.slot(f).id); };
        if (part.node().is_stencil())
          fixed[part.id] = is_second_derivative(part.node()) && std::ranges::any_of(slots_in(part), is_fixed)
                               ? zero
                               : part;
      }
      for (const Expr part : pointwise_inputs(k)) halfway.try_emplace(part.id, part);
      const Expr conductance = cuts.weights() * mirrored(substituted(k, halfway));
      total.flux =
          total.flux + conductance * (mirrored(cuts.on_outline(substituted(u, fixed))) - value(u, true));
      total.gain = total.gain + call(Op::abs, conductance);
    }
    for (const auto& [id, slope] : partials(u)) {
      if (tree_[id].kind != Node::Kind::slot) continue;
      const WallCondition condition = system_.field_in(tree_[id].index).condition_on(owner);
      if (condition.kind != Wall::Kind::gradient || condition.is_insulated()) continue;
      const WeightedCuts cuts(tree_, system_.block, regions.cuts(owner),
                              [](const Cut& cut) { return cut.cosine; });
      Expr gradient = cuts.on_outline(condition.data.value);
      if (const auto response = partials(gradient); !response.empty()) {
        // One Newton step on u_edge = u + distance · gradient(u_edge), which is exact for convection.
        const Expr distance = cuts.mean([&](const Cut& cut) {
          return h * std::max(cut.distance * cut.cosine, least_convection_distance);
        });
        gradient = gradient / (1 + distance * call(Op::max, -response.begin()->second, 0));
      }
      total.response = total.response + h * cuts.weights() * mirrored(cuts.on_outline(k) * slope * gradient);
    }
  }
  total.flux = total.flux + total.response;
  return total;
}

/// A fixed value very near a cell's centre would make that cell arbitrarily stiff. Scaling its row down acts
/// as a larger heat capacity in a cell that the value all but pins, which keeps second order.
Expr Discretizer::slowing(const Regions& regions, Expr u) {
  std::map<std::size_t, double> gains;
  for (int owner = 0; owner < regions.owner_count(); ++owner) {
    const bool is_fixed = std::ranges::any_of(slots_in(u), [&](int f) {
      return system_.field_in(f).condition_on(owner).kind == Wall::Kind::value;
    });
    for (const Cut& cut : regions.cuts(owner))
      gains.try_emplace(cut.cell, edge_gain).first->second += (is_fixed ? 1 / cut.distance : 0) - 2;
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

}  // namespace equipde
