#include "models/pinn/traits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "solver/equations/stiffness.hpp"
#include "solver/expressions/calculus.hpp"

namespace equipde::pinn {
namespace {

constexpr int most_cells_along = 1024;
constexpr int most_unknowns = 4;

int order_in_space(Expr rate) {
  using Role = Sensitivity::Role;
  const Tree& tree = *rate.tree;
  std::map<NodeId, int> orders;
  for (const NodeId id : tree.below({&rate.id, 1})) {
    const Node& node = tree[id];
    if (node.a < 0 || (node.dependence & on_slots) == 0) continue;
    int order = std::max(orders[node.a], orders[node.b]);
    if (node.kind == Node::Kind::derivative) order += order_of(node.derivative());
    if (const auto* parts = tree.description(id)) {
      for (const auto& [gain, operand, role] : *parts) {
        const int own =
            role == Role::second_derivative ? 2 : static_cast<int>(role == Role::first_derivative);
        order = std::max(order, orders[operand.id] + own);
      }
    }
    orders[id] = order;
  }
  return orders[rate.id];
}

/// What is left of a coefficient where the unknowns are uniform.
Expr on_uniform_state(Expr coefficient) {
  std::map<NodeId, Expr> zeros;
  for (const Expr part : pointwise_inputs(coefficient)) {
    if (part.node().is_stencil() && part.depends(on_slots)) zeros[part.id] = part.tree->constant(0);
  }
  return substituted(coefficient, zeros);
}

/// With `replace(stencil)` for each stencil, from the innermost out.
template <class Replace>
Expr with_stencils(Expr root, Replace replace) {
  Tree& tree = *root.tree;
  std::map<NodeId, Expr> images;
  for (const NodeId id : tree.below({&root.id, 1})) {
    if (tree[id].is_stencil()) images.emplace(id, replace(substituted({&tree, id}, images)));
  }
  return substituted(root, images);
}

/// The rate as it is written, but with its derivatives of data taken.
Expr written_rate(const System& system, int unknown) {
  return with_stencils(system.written_rate(unknown), [&](Expr stencil) {
    return stencil.depends(on_slots) ? stencil : system.discretized(stencil);
  });
}

bool is_div_grad(Expr part) { return part.node().kind == Node::Kind::div_grad; }

/// It changes with whatever the stiffness of the rate does, however that is discretized.
Expr written_stiffness(Expr rate, const Certificate& certificate, double spacing) {
  const auto plain = [](Expr stencil) {
    return is_div_grad(stencil) ? stencil.a() * lap(stencil.b()) : stencil;
  };
  return stiffness(with_stencils(rate, plain), certificate, spacing);
}

/// Each leaf of a written rate with the rate's slope in it. Those of div_grad come last.
std::vector<std::pair<Expr, Expr>> slopes_of(Expr rate) {
  std::vector<std::pair<Expr, Expr>> slopes;
  for (const auto& [id, partial] : partials(rate)) slopes.emplace_back(Expr{rate.tree, id}, partial);
  std::ranges::stable_partition(slopes, [](const auto& slope) { return !is_div_grad(slope.first); });
  return slopes;
}

/// Of a wall's gradient with respect to its own value.
Expr slope_of(const WallCondition& wall) {
  const auto slopes = partials(wall.data.value);
  return slopes.empty() ? wall.data.value.tree->constant(0) : slopes.begin()->second;
}

double position_of(const Grid& grid, Side side) {
  const GridAxis& normal = grid.along(normal_of(side));
  return normal.low + (is_low(side) ? 0 : normal.cells * grid.spacing);
}

double on_wall(PointSampler& formula, const Grid& grid, Side side, int cell, double time, double value) {
  const double across = position_of(grid, side);
  const double along = grid.centre(tangent_of(side), cell);
  return normal_of(side) == Axis::x ? formula(across, along, time, value)
                                    : formula(along, across, time, value);
}

/// How much the walls absorb, in the cells beside them. It is zero unless that varies.
Expr varying_absorption(const System& system, const Equation& equation) {
  Tree& tree = *system.tree;
  const double h = system.grid.spacing;
  Expr sum = tree.constant(0);
  for (const Side side : all_sides) {
    const Expr position = tree.coordinate(normal_of(side));
    const Expr wall = tree.constant(position_of(system.grid, side));
    const Expr slope = substituted(slope_of(equation.walls[index_of(side)]), {{position.id, wall}});
    if (slope.constant()) continue;
    sum = sum + call(Op::less, call(Op::abs, position - wall), h) * call(Op::tanh, h * slope);
  }
  return sum;
}

}  // namespace

void check_supported(const Case& problem) {
  const std::string& where = problem.unknowns.front().equation.where;
  if (!problem.time.dt) throw InputError("the case has no time.dt, which is the step that a PINN learns");
  if (problem.is_axisymmetric) throw InputError(where, "a PINN needs a plane; remove grid.geometry");
  if (problem.domain)
    throw InputError(problem.domain->where, "a PINN needs the whole rectangle; remove grid.domain");
  if (std::max(problem.grid.x.cells, problem.grid.y.cells) > most_cells_along)
    throw InputError(fmt::format("a PINN takes at most {0} x {0} cells", most_cells_along));
  if (std::ssize(problem.unknowns) > most_unknowns)
    throw InputError(where, fmt::format("a PINN takes at most {} fields", most_unknowns));
  for (const Unknown& unknown : problem.unknowns) {
    if (unknown.is_defined || unknown.component)
      throw InputError(unknown.equation.where,
                       "a PINN takes only scalar fields that evolve; make a definition a parameter");
    if (!unknown.holds.empty())
      throw InputError(unknown.holds.front().region.where, "a PINN cannot hold regions; remove hold");
  }
}

void check_supported(const System& system) {
  for (const Equation& equation : system.equations) {
    if (equation.derivative_of)
      throw InputError(equation.rate.where, "a PINN takes only equations of first order in time");
    if (equation.rate.value.depends(on_sums) || !system.boundary_sums.empty())
      throw InputError(equation.rate.where,
                       "a PINN sees only a cell's surroundings, so it cannot learn an integral");
    if (std::ranges::any_of(equation.walls, [](const WallCondition& wall) { return !wall.parts.empty(); }))
      throw InputError(equation.rate.where,
                       "a PINN takes one value or gradient on each wall, which may use no other field");
    if (equation.rate.value.depends(on_noise))
      throw InputError(equation.rate.where, "a PINN cannot learn a step with noise() in it");
  }
}

Traits::Traits(const System& system, const Certificate& certificate) {
  Tree& tree = *system.tree;
  const double spacing = system.grid.spacing;
  std::vector<Expr> written;  // What each part of the context stands for.
  const auto is_new = [&](Expr part) {
    if (part.constant() || std::ranges::count(written, part) > 0) return false;
    written.push_back(part);
    return true;
  };
  const auto add_context = [&](Expr part) {
    if (is_new(part)) context.push_back(system.discretized(part));
  };
  bool has_data_that_vary = false;
  for (int f = 0; f < system.size(); ++f) {
    const Equation& equation = system.equations[f];
    const auto bounds = couplings(equation.rate.value, certificate, spacing);
    stiffness.push_back(bounds.contains(f) ? bounds.at(f).whole : tree.constant(0));
    orders.push_back(order_in_space(equation.rate.value));
    const Expr rate = written_rate(system, f);
    for (const auto& [part, partial] : slopes_of(rate)) {
      const Node leaf = part.node();
      const bool is_derivative = leaf.kind == Node::Kind::derivative;
      if (leaf.kind == Node::Kind::slot) {
        add_context(partial);
      } else if (const Expr drift = on_uniform_state(partial);
                 is_derivative && order_of(leaf.derivative()) == 1 && drift.constant() != 0) {
        is_directed = true;
        add_context(drift);
      } else if ((!partial.constant() || !is_derivative || tree[leaf.a].kind != Node::Kind::slot) &&
                 is_new(written_stiffness(rate, certificate, spacing))) {
        stiffness_channels.push_back(context.size());
        context.push_back(equipde::stiffness(equation.rate.value, certificate, spacing));
      }
    }
    add_context(varying_absorption(system, equation));
    has_data_that_vary |=
        rate.depends(on_x | on_y) || std::ranges::any_of(equation.walls, [](const auto& wall) {
          return wall.data.value.depends(on_x | on_y);
        });
  }
  const auto any_depends = [](const std::vector<Expr>& parts, int dependence) {
    return std::ranges::any_of(parts, [&](Expr part) { return part.depends(dependence); });
  };
  is_linear = !any_depends(written, on_slots);
  is_alike_everywhere = !any_depends(context, on_x | on_y) && (is_linear || !has_data_that_vary);
  for (int f = 0; f < system.size() && !is_linear; ++f) add_context(tree.slot(f));
}

double reflection(const System& system, int unknown, Side side, double value) {
  const WallCondition& wall = system.equations[unknown].walls[index_of(side)];
  if (wall.kind == Wall::Kind::value) return -1;
  const Grid& grid = system.grid;
  PointSampler slope(slope_of(wall));
  const double half_biot =
      -grid.spacing / 2 * on_wall(slope, grid, side, grid.along(tangent_of(side)).cells / 2, 0, value);
  return half_biot > 0 ? 2 / (1 + half_biot) - 1 : 1;
}

Extent wall_values(const System& system, int unknown, double value, double end) {
  constexpr int times = 7;
  constexpr int newton_steps = 40;
  constexpr double heated_cells = 10;  // A flux is taken to raise the wall by its gradient over this depth.
  const Grid& grid = system.grid;
  Extent extent;
  for (const Side side : all_sides) {
    const WallCondition& wall = system.equations[unknown].walls[index_of(side)];
    PointSampler data(wall.data.value);
    PointSampler slope(slope_of(wall));
    for (int i = 0; i < times * grid.along(tangent_of(side)).cells; ++i) {
      const auto at = [&](PointSampler& formula, double u) {
        return on_wall(formula, grid, side, i / times, end * (i % times) / (times - 1), u);
      };
      double u = value;
      if (wall.kind == Wall::Kind::value) {
        u = at(data, u);
      } else if (at(slope, u) < 0) {
        for (int step = 0; step < newton_steps; ++step) u -= at(data, u) / at(slope, u);
      } else {
        u += heated_cells * grid.spacing * at(data, u);
      }
      if (std::isfinite(u)) extent.include({u, u});
    }
  }
  return extent;
}

}  // namespace equipde::pinn
