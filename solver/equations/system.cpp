#include "solver/equations/system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/error.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/equations/discretizer.hpp"
#include "solver/equations/stiffness.hpp"
#include "solver/equations/system_reader.hpp"
#include "solver/equations/wall_geometry.hpp"
#include "solver/expressions/calculus.hpp"
#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

void check_diffusivity(const Equation& equation, Expr diffusivity, const Grid& grid) {
  if (const auto constant = diffusivity.constant()) {
    if (*constant >= 0) return;
    throw InputError(
        equation.rate.where,
        fmt::format("the diffusivity {} is negative, so the shortest waves would grow without bound",
                    *constant));
  }
  if (!diffusivity.node().is_static()) return;
  const Field cells = sample_cells(diffusivity, grid);
  for (std::size_t cell = 0; cell < cells.values.size(); ++cell) {
    const double value = cells.values[cell];
    if ((value >= 0 && std::isfinite(value)) ||
        (equation.regions && equation.regions->owner(cell) != Regions::free))
      continue;
    throw InputError(
        equation.rate.where,
        fmt::format("the diffusivity at x = {:g}, y = {:g} is {:g}; it must be finite and not negative",
                    grid.centre(Axis::x, static_cast<int>(cell % grid.x.cells)),
                    grid.centre(Axis::y, static_cast<int>(cell / grid.x.cells)), value));
  }
}

/// From the equation as it is written.
std::optional<Diffusion> diffusion_of(const Equation& equation, Expr u, const Grid& grid) {
  const Expr rate = equation.rate.value;
  const std::optional<Expr> diffusivity = diffusivity_of(rate, u);
  if (!diffusivity) return std::nullopt;
  check_diffusivity(equation, *diffusivity, grid);

  const auto is_flux = [](const WallCondition& wall) {
    return wall.kind == Wall::Kind::gradient && !wall.is_insulated();
  };
  // An outline's data that move are read at a mean of its points, where they may pass their recorded range.
  const auto travels = [](const Located<Expr>& data) {
    return data.value.depends(on_arguments | on_sums) && data.value.depends(on_cell);
  };
  const bool has_source = std::ranges::none_of(
      pointwise_inputs(rate), [&](Expr part) { return part.node().is_stencil() && factor_of(rate, part); });
  return Diffusion{has_source || !diffusivity->node().is_static() ||
                   std::ranges::any_of(equation.walls, is_flux) || is_flux(equation.edge) ||
                   travels(equation.edge.data) || std::ranges::any_of(equation.holds, travels)};
}

std::optional<Expr> conductivity_of(Expr rate, Expr u) {
  for (const Expr part : pointwise_inputs(rate)) {
    if (part.node().kind == Node::Kind::div_grad && part.b() == u && part.a().node().nesting == 0)
      return part.a();
  }
  return std::nullopt;
}

/// With the held values in their cells, and a finite value outside the domain.
Expr laid_out_initial(const Equation& equation, const Grid& grid) {
  Field cells = sample_cells(equation.initial.value, grid);
  for (int i = 0; i < std::ssize(equation.holds); ++i) {
    const Field held = sample_cells(equation.holds[i].value, grid);
    for (std::size_t cell = 0; cell < cells.values.size(); ++cell) {
      if (equation.regions->owner(cell) != Regions::first_held + i) continue;
      if (!std::isfinite(held.values[cell]))
        throw InputError(equation.holds[i].where, "the held value is not finite at t = 0");
      cells.values[cell] = held.values[cell];
    }
  }
  equation.regions->fill_outside(cells);
  return equation.initial.value.tree->cell_data({grid, std::move(cells)});
}

void check_edge(const Equation& equation) {
  if (equation.edge.data.value.depends(on_slots | on_sums)) return;
  PointSampler data(equation.edge.data.value);
  for (const Cut& cut : equation.regions->cuts(Regions::outside)) {
    if (!std::isfinite(cut.read(data)))
      throw InputError(
          equation.edge.data.where,
          fmt::format("the edge's data are not finite at x = {:g}, y = {:g}", cut.point[0], cut.point[1]));
  }
}

}  // namespace

System::System(const Case& problem, Communicator& processes)
    : block(problem.grid, processes),
      tree(std::make_unique<Tree>(problem.is_axisymmetric)),
      seed(static_cast<std::uint64_t>(problem.seed)) {
  read_system(problem, *this);
  discretizer_ = std::make_unique<Discretizer>(*this);
  for (int f = 0; f < size(); ++f) {
    Equation& equation = equations[f];
    written_.push_back(equation.rate.value);
    equation.diffusion = diffusion_of(equation, tree->slot(f), grid);
    equation.conductivity = conductivity_of(equation.rate.value, tree->slot(f));
    equation.initial.value = initial_cell_means(equation.initial.value, *this);
    if (!equation.regions) continue;
    check_edge(equation);
    equation.initial.value = laid_out_initial(equation, grid);
    equation.free_cells = discretizer_->indicator(*equation.regions, Regions::free);
  }
  for (const Located<Expr>& integrand : integrands) written_.push_back(integrand.value);
  discretize();
}

System::~System() = default;

void System::discretize() {
  const auto runnable = [&](Expr written) {
    Expr result = discretized(written);
    for (int index = 0; index < std::ssize(operations_); ++index)
      result = operations_[index].second(result, index);
    return result;
  };
  auto written = written_.begin();
  for (Equation& equation : equations)
    equation.rate.value =
        equation.free_cells.value_or(tree->constant(1)) * runnable(rate_with_cell_means(*written++, *this));
  for (Definition& definition : definitions)
    definition.value.value = runnable(cell_means(definition.written, *this));
  for (int i = 0; i < std::ssize(walled); ++i)
    tree->describe(tree->slot(first_walled_slot + i),
                   {{tree->constant(1), definitions[walled[i]].value.value}});

  const Expr area =
      tree->constant(static_cast<double>(block.whole.cell_count()) * grid.spacing * grid.spacing);
  for (int i = 0; i < std::ssize(integrands); ++i, ++written) {
    const auto flow = flows.find(i);
    Expr& integrand = integrands[i].value;
    integrand = swept_length(*tree) *
                (flow == flows.end()
                     ? volume() * runnable(cell_means(*written, *this))
                     : discretizer_->inflow(equations[flow->second.first], flow->second.second, *written));
    if (domain) integrand = call(Op::gate, discretizer_->indicator(*domain, Regions::free), integrand);
    tree->describe(tree->sum(i, *written), {{area, integrand, Sensitivity::Role::coefficient}});
  }
}

std::vector<Expr> System::formulas() const {
  std::vector<Expr> all;
  all.reserve(equations.size() + definitions.size() + integrands.size());
  for (const Equation& equation : equations) all.push_back(equation.rate.value);
  for (const Definition& definition : definitions) all.push_back(definition.value.value);
  for (const Located<Expr>& integrand : integrands) all.push_back(integrand.value);
  return all;
}

System::Place System::place_of(int slot) const {
  return slot < first_walled_slot ? Place{false, slot} : Place{true, walled.at(slot - first_walled_slot)};
}

const SystemField& System::field_at(Place place) const {
  if (place.is_defined) return definitions.at(place.index);
  return equations.at(place.index);
}

std::vector<const SystemField*> System::with_ghosts() const {
  std::vector<const SystemField*> fields;
  fields.reserve(equations.size() + walled.size());
  for (const Equation& equation : equations) fields.push_back(&equation);
  for (const int index : walled) fields.push_back(&definitions[index]);
  return fields;
}

void System::add_operation(std::unique_ptr<PlaneOperation> operation,
                           std::function<Expr(Expr, int)> placing) {
  operations_.emplace_back(std::move(operation), std::move(placing));
  discretize();
}

Expr System::discretized(Expr written) const { return (*discretizer_)(written); }

const std::vector<Expr>& System::changing_materials() const { return discretizer_->changing_materials(); }

void System::use_flux_form() {
  discretizer_->distrust_changing_materials();
  discretize();
}

int System::reach(int radius) const {
  int largest = 0;
  // The flux form reads two cells away, so there is room for it to take a wide stencil's place.
  if (!changing_materials().empty()) {
    for (const Expr written : written_) largest = std::max(largest, reach_of(written, std::max(radius, 2)));
    for (const Definition& definition : definitions)
      largest = std::max(largest, reach_of(definition.written, std::max(radius, 2)));
  }
  for (const Expr formula : formulas()) largest = std::max(largest, reach_of(formula, radius));
  return largest;
}

bool System::has_walls_that_depend(int dependence) const {
  return std::ranges::any_of(with_ghosts(), [&](const SystemField* field) {
    return std::ranges::any_of(
        field->walls, [&](const WallCondition& wall) { return wall.data.value.depends(dependence); });
  });
}

bool System::depends_on_time() const {
  const auto is_forced = [&](Expr value) { return without_noise(value).depends(on_arguments); };
  return has_walls_that_depend(on_arguments) ||
         std::ranges::any_of(equations,
                             [&](const Equation& equation) { return is_forced(equation.rate.value); }) ||
         std::ranges::any_of(walled, [&](int index) { return is_forced(definitions[index].value.value); });
}

Expr System::without_noise(Expr rate) const {
  std::map<NodeId, Expr> zeros;
  for (const Expr noise : noises) zeros[noise.id] = tree->constant(0);
  return substituted(rate, zeros);
}

}  // namespace equipde
