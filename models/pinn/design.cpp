#include "models/pinn/design.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <regex>

#include "data/error.hpp"
#include "models/pinn/random_fields.hpp"
#include "models/pinn/traits.hpp"
#include "models/tensors/tensor_system.hpp"
#include "solver/case_grid.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;

constexpr int least_reach = 8;
constexpr int most_reach = 24;
constexpr std::size_t most_training_cells = std::size_t{256} * 256;

Extent extent_of(const Tensor& values) { return {values.min().item<double>(), values.max().item<double>()}; }

/// Without a vector's components or a single derivative, formulas can only be written in invariants.
bool names_a_direction(const Case& problem) {
  const std::regex direction(R"(\b(dx|dy|curl) ?\(|\[|\.[xy]\b)");
  const auto has_one = [&](const Formula& formula) { return std::regex_search(formula.value, direction); };
  return std::ranges::any_of(problem.unknowns, has_one, &Unknown::equation) ||
         std::ranges::any_of(problem.parameters, has_one, &Parameter::formula);
}

Operator residual_operator(const Case& problem) {
  const bool is_builtin = std::ranges::count(builtin_operator_names(), problem.operator_name.value) > 0;
  return load_operator(is_builtin ? problem.operator_name.value : "learned");
}

/// The case's equations and walls on a part of its grid, without its initial state.
System system_on(const Grid& part, Case problem) {
  std::deque<Field> arrays;
  for (Parameter& parameter : problem.parameters) {
    if (!parameter.formula.file) continue;
    Tree tree;
    const Expr cell_data = tree.cell_data({problem.grid, read_cells(parameter.formula, problem.grid)});
    parameter.formula.array = arrays.emplace_back(sample_cells(cell_data, part));
  }
  for (Unknown& unknown : problem.unknowns) unknown.initial = {{"0", ""}};
  problem.grid = part;
  return System(problem);
}

/// Cells of the initial state, and where the local terms alone take them, as [cells, unknowns]. On a periodic
/// grid of one cell every derivative vanishes.
Tensor after_local_terms(const Case& problem, const Design& design, const Tensor& initial) {
  constexpr int samples = 256;
  constexpr int substeps = 4;
  constexpr double most_steps = 200;
  Grid cell = problem.grid;
  for (GridAxis* axis : {&cell.x, &cell.y})
    *axis = {axis->low + (axis->cells - 1) * cell.spacing / 2, 1, true};
  const System system = system_on(cell, problem);
  TensorSystem local(system, design.op.stencils, at::kCPU);

  const Tensor cells = initial[0].flatten(1).t();
  const Tensor ranks = at::linspace(0, cells.size(0) - 1, samples, at::kDouble).to(at::kLong);
  Tensor state = cells.index({cells.select(1, 0).argsort().index({ranks})}).view({samples, -1, 1, 1});
  std::vector<Tensor> states{state};
  const double dt = design.dt / substeps;
  double first_change = 0;
  for (int step = 0; step < substeps * std::min(design.end / design.dt, most_steps); ++step) {
    const Tensor change = dt * local.rates(local.extend(state, step * dt), step * dt);
    const double size = extent_of(change).magnitude();
    if (first_change == 0) first_change = size;
    // Past this the terms blow up, or are too stiff for these steps.
    if (!std::isfinite(size) || size > extent_of(state).magnitude() / 2 + first_change) break;
    states.push_back(state = state + change);
  }
  return at::cat(states).flatten(1);
}

/// With a margin, which stops at zero since many equations mean nothing past it.
ValueRange range_around(const Extent& values) {
  constexpr double margin = 0.1;
  constexpr double round_off = 1e-9;
  const bool is_uniform = values.width() <= round_off * values.magnitude();
  if (is_uniform && values.magnitude() == 0) return {-1, 1};
  const double extra = margin * (is_uniform ? values.magnitude() : values.width());
  return {values.low >= 0 ? std::max(values.low - extra, 0.0) : values.low - extra, values.high + extra};
}

std::vector<Design::Unknown> with_ranges(const Case& problem, const System& system, const Design& design) {
  const Tensor initial = initial_state(system);
  const Tensor reached = after_local_terms(problem, design, initial);
  std::vector<Design::Unknown> unknowns;
  for (int f = 0; f < system.size(); ++f) {
    const Unknown& unknown = problem.unknowns[f];
    Extent values = extent_of(initial[0][f]);
    if (unknown.is_positive && values.low < 0) {
      throw InputError(unknown.initial.where, fmt::format(R"("{}" is declared positive, but starts at {:g})",
                                                          unknown.name, values.low));
    }
    values.include(wall_values(system, f, initial[0][f].mean().item<double>(), design.end));
    values.include(extent_of(reached.select(1, f)));
    ValueRange range = range_around(values);
    for (const auto& [field, low, high] : problem.pinn.ranges) {
      if (field == unknown.name) range = {low, high};
    }
    range.is_positive = unknown.is_positive;
    if (range.is_positive) range.low = std::max(range.low, 0.0);
    unknowns.push_back({range});
  }
  return unknowns;
}

/// Finds stiffness, conservation, oddness and the context's scales, on random states at several times.
void measure(Design& design, const System& system, const Traits& traits) {
  constexpr int times = 5;
  constexpr int count = 4;
  constexpr double round_off = 1e-10;
  TensorSystem equations(system, design.op.stencils, at::kCPU);
  auto stiffness = equations.compile(traits.stiffness);
  auto context = equations.compile(traits.context);
  RandomFields fields(system, equations, design.ranges(), Random(0, 0));
  std::vector<Tensor> contexts;
  for (Design::Unknown& unknown : design.unknowns) unknown.is_conserved = true;
  for (int i = 0; i < times; ++i) {
    const double time = design.end * std::sqrt(i / (times - 1.0));
    const Tensor states = fields.smooth(count, time);
    const Tensor extended = equations.extend(states, time);
    const Tensor rates = equations.rates(extended, time);
    const Tensor bounds = equations.evaluate(stiffness, extended, time).nan_to_num(0, 0, 0);
    const Tensor opposite = equations.rates(equations.extend(-states, time), time);
    design.averages_signs &=
        extent_of(rates + opposite).magnitude() <= round_off * extent_of(rates).magnitude();
    if (!traits.context.empty()) contexts.push_back(equations.evaluate(context, extended, time));
    for (int f = 0; f < system.size(); ++f) {
      Design::Unknown& unknown = design.unknowns[f];
      const Tensor rate = rates.select(1, f);
      if (!rate.isfinite().flatten(1).all(1).any().item<bool>()) {
        throw InputError(
            system.equations[f].rate.where,
            fmt::format("the equation is not finite for {0} from {1:g} to {2:g}; set pinn.range.{0}",
                        system.equations[f].name, unknown.range.low, unknown.range.high));
      }
      unknown.stiffness = std::max(unknown.stiffness, design.dt * bounds.select(1, f).max().item<double>());
      unknown.is_conserved &= extent_of(rate.mean({1, 2})).width() <= round_off * extent_of(rate).magnitude();
    }
  }
  if (contexts.empty()) return;
  for (const Tensor& channel : at::cat(contexts).nan_to_num(0, 0, 0).unbind(1)) {
    const auto mean = channel.mean().item<double>();
    const double spread = std::max(channel.std().item<double>(), 1e-3 * std::abs(mean));
    design.context_means.push_back(mean);
    design.context_spreads.push_back(spread > 0 ? spread : 1);
  }
}

/// In cells. One step damps the waves shorter than some length, and its kernel dies out within about that
/// length.
double needed_reach(double stiffness, int order) {
  constexpr double largest_eigenvalue = 8;
  constexpr double radians = 4.9;
  order = std::max(order, 2);
  return radians * std::sqrt(order / 2.0 / largest_eigenvalue) * std::pow(stiffness, 1.0 / order);
}

void choose_size(Design& design, const Case& problem, const Traits& traits) {
  constexpr int most_small_layers = 6;
  double reach = least_reach;
  for (std::size_t f = 0; f < design.unknowns.size(); ++f) {
    const double own = needed_reach(design.unknowns[f].stiffness, traits.orders[f]);
    reach = std::max(reach, own);
    if (own <= most_reach) continue;
    const double longest = design.dt * std::pow(most_reach / own, std::max(traits.orders[f], 2));
    throw InputError(
        problem.time.dt->where,
        fmt::format("dt = {:g} is {:.0f} Euler steps, and reaches farther than the {} cells that a "
                    "PINN sees; use at most {:.2g}",
                    design.dt, design.euler_steps(), most_reach, 0.95 * longest));
  }
  design.window = reach <= 2 * most_small_layers ? 5 : 7;
  design.layers = problem.pinn.layers.value_or(static_cast<int>(std::ceil(2 * reach / (design.window - 1))));
  design.channels = problem.pinn.channels.value_or(8 + 8 * static_cast<int>(design.unknowns.size()));
}

}  // namespace

std::vector<ValueRange> Design::ranges() const {
  std::vector<ValueRange> all(unknowns.size());
  std::ranges::transform(unknowns, all.begin(), &Unknown::range);
  return all;
}

Tensor Design::amplitudes(const at::TensorOptions& options) const {
  std::vector<double> all(unknowns.size());
  std::ranges::transform(ranges(), all.begin(), &ValueRange::amplitude);
  return at::tensor(all).to(options).view({-1, 1, 1});
}

double Design::euler_steps() const {
  return std::ranges::max(unknowns, {}, &Unknown::stiffness).stiffness / 2;
}

Tensor initial_state(const System& system) {
  std::vector<Field> fields;
  for (const Equation& equation : system.equations) {
    fields.push_back(sample_cells(equation.initial.value, system.grid));
    if (!equipde::extent_of(fields.back().values).is_finite())
      throw InputError(equation.initial.where, "the initial values are not all finite");
  }
  return to_tensor(fields);
}

Design design_for(const Case& problem, const System& system) {
  const PinnOptions& options = problem.pinn;
  const double dt = problem.time.dt->value;
  Design design{.op = residual_operator(problem),
                .dt = dt,
                .end = std::max(problem.time.frames.back(), rollout_steps * dt),
                .network = options.network,
                .walls = options.walls,
                .initial = options.initial,
                .conservation = options.conservation,
                .positivity = options.positivity};
  const Traits traits(system, design.op.certificate);
  if (traits.is_directed || names_a_direction(problem)) design.network = PinnOptions::Network::plain;
  design.unknowns = with_ranges(problem, system, design);
  if (design.network == PinnOptions::Network::group && !traits.is_linear) {
    design.averages_mirrors = std::ranges::none_of(problem.unknowns, [](const Unknown& unknown) {
      return unknown.equation.value.find("grad_cross") !=
             std::string::npos;  // The one invariant with a handedness.
    });
    design.averages_signs = std::ranges::all_of(design.ranges(), [](const ValueRange& range) {
      return std::abs(range.centre()) < range.amplitude() / 8;  // Training must cover the opposite states.
    });
  }
  const System part = training_system(problem, system, design);
  measure(design, part, Traits(part, design.op.certificate));
  choose_size(design, problem, traits);
  return design;
}

void rescale_context(Design& design, const Case& problem, const System& system) {
  const Traits traits(system, design.op.certificate);
  if (traits.stiffness_channels.empty()) return;
  Design measured{.op = design.op, .dt = design.dt, .end = design.end, .unknowns = design.unknowns};
  const System part = training_system(problem, system, measured);
  measure(measured, part, Traits(part, design.op.certificate));
  for (const std::size_t channel : traits.stiffness_channels) {
    design.context_means.at(channel) = measured.context_means.at(channel);
    design.context_spreads.at(channel) = measured.context_spreads.at(channel);
  }
}

System training_system(const Case& problem, const System& system, const Design& design) {
  constexpr int least_side = 32;
  Grid grid = system.grid;
  if (Traits(system, design.op.certificate).is_alike_everywhere) {
    for (GridAxis* axis : {&grid.x, &grid.y})
      axis->cells = std::min(axis->cells, std::max(least_side, 2 * design.reach()));
  }
  if (grid.cell_count() > most_training_cells) {
    throw InputError(
        fmt::format("this case varies from place to place, so a PINN must train on all its cells, and "
                    "takes at most {} of them",
                    most_training_cells));
  }
  return system_on(grid, problem);
}

}  // namespace equipde::pinn
