#include "solver/equations/case_scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "data/error.hpp"
#include "kernels/random.hpp"
#include "solver/cases/case_data.hpp"
#include "solver/cases/case_tables.hpp"
#include "solver/equations/cell_means.hpp"
#include "solver/equations/wall_geometry.hpp"
#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

/// Box and Muller's standard normal.
Expr normal_from(Expr first, Expr second) {
  return call(Op::sqrt, -2 * call(Op::log, first)) * call(Op::cos, 2 * std::numbers::pi * second);
}

/// Of a formula in x and y, by the midpoint rule like the engine's.
double static_integral(Expr integrand, const System& system) {
  const Block& block = system.block;
  const Field cells = sample_cells(
      swept_length(*integrand.tree) * system.volume() * cell_means(integrand, system), block.grid);
  std::vector<double> rows;
  for (int y = block.own.begin; y < block.own.end; ++y) {
    long double sum = 0;
    for (std::size_t cell = block.first_cell(y); cell < block.first_cell(y + 1); ++cell) {
      if (!system.domain || system.domain->owner(cell) != Regions::outside) sum += cells.values[cell];
    }
    rows.push_back(static_cast<double>(sum));
  }
  return block.sum_over_rows(rows) * block.grid.spacing * block.grid.spacing;
}

}  // namespace

CaseScope::CaseScope(const Case& problem, System& system)
    : parser(*system.tree), problem_(problem), system_(system), tree_(*system.tree) {
  for (const Table& table : problem.tables) parser.define_table(table.name, read_curve(table), table.where);
  for (const Parameter& parameter : problem.parameters)
    promise(parameter.name, parameter.formula.where, "", [this, &parameter] { define_parameter(parameter); });
  system.integrands.resize(problem.integrals.size());
}

void CaseScope::promise(const std::string& name, const std::string& where, std::string remedy,
                        std::function<void()> define) {
  if (!promises_.try_emplace(name, Promise{where, std::move(remedy), std::move(define)}).second)
    throw InputError(where, fmt::format("the name \"{}\" is already in use; choose another", name));
}

void CaseScope::require(std::string_view name) {
  const auto found = promises_.find(name);
  if (found == promises_.end()) return;
  Promise& promise = found->second;
  if (std::exchange(promise.is_in_progress, true))
    throw InputError(promise.where,
                     fmt::format("\"{}\" is defined in terms of itself{}", name, promise.remedy));
  if (++depth_ > Parser::max_depth)
    throw InputError(promise.where,
                     fmt::format("names are defined through others more than {} deep", Parser::max_depth));
  promise.define();
  --depth_;
  promises_.erase(found);
}

void CaseScope::require_domain() {
  if (!problem_.domain || system_.domain) return;
  if (std::exchange(is_reading_domain_, true))
    throw InputError(problem_.domain->where, "the domain may not use an integral over itself");
  Located<Expr> shape = region(*problem_.domain, "the domain");
  // The domain sees a file's gaps, so that "height > 0" leaves them out.
  for (const FileWithGaps& file : files_awaiting_domain_)
    shape.value = substituted(shape.value, {{file.filled, tree_.cell_data({system_.grid, file.cells})}});
  system_.shape = shape;
  system_.domain = std::make_shared<Regions>(system_.block, system_.shape, std::span<const Located<Expr>>());
  system_.cut_cells = cut_cells_of(system_.block, system_.shape->value, *system_.domain);
  for (const FileWithGaps& file : std::exchange(files_awaiting_domain_, {}))
    require_cells_in_domain(*file.source, file.cells);
}

void CaseScope::require_cells_in_domain(const FormulaOrFile& source, const Field& cells) const {
  require_cells(source, system_.block, cells, [&](std::size_t cell) {
    return !system_.domain || system_.domain->owner(cell) != Regions::outside;
  });
}

void CaseScope::define_parameter(const Parameter& parameter) {
  const FormulaOrFile& source = parameter.formula;
  const Quantity value = source.file ? Quantity(file_data(source).value) : parse(source);
  for (const Expr part : value.parts) {
    if (!std::isfinite(part.constant().value_or(0)))
      throw InputError(source.where, "the value is not a finite number");
  }
  parser.define(parameter.name, value, source.where);
}

Quantity CaseScope::parse(const Formula& formula, const std::function<Expr()>& noise,
                          std::string_view except) {
  for (const std::string_view name : Parser::variables_in(formula.value)) {
    if (name != except) require(name);
  }
  return parser.parse(formula,
                      {noise, [&](Expr integrand) { return integral_of(integrand, formula.where); }});
}

std::vector<Expr> CaseScope::parse_as(Shape shape, const Formula& formula, std::string_view role,
                                      const std::function<Expr()>& noise) try {
  return parse(formula, noise).as(shape, role).parts;
} catch (const ShapeError& error) {
  throw InputError(formula.where, error.what());
}

Expr CaseScope::integral_of(Expr integrand, const std::string& where) {
  if (const auto found = integrals_.find(integrand.id); found != integrals_.end()) return found->second;
  if (integrand.depends(on_noise)) throw InputError(where, "an integral may not have noise in it");
  require_domain();
  if (integrand.node().is_static())
    return integrals_[integrand.id] = tree_.constant(static_integral(integrand, system_));
  if (integrals_.size() >= System::max_integrals)
    throw InputError(
        where, fmt::format("the formulas have more than {} different integrals", System::max_integrals));
  check_size(integrand, where);
  system_.integrands.push_back({integrand, where});
  return integrals_[integrand.id] = tree_.sum(static_cast<int>(system_.integrands.size()) - 1, integrand);
}

Located<Expr> CaseScope::data(Expr value, const std::string& where, std::string_view role,
                              int allowed) const {
  if (value.depends((on_slots | on_sums) & ~allowed)) {
    throw InputError(where, fmt::format("{} may use x, y, t{} and parameters, but not a field", role,
                                        (allowed & on_sums) != 0 ? ", integrals" : ""));
  }
  if (value.node().nesting > 0) {
    throw InputError(where,
                     fmt::format("{} may not use an invariant such as lap, and may take grad, div, curl, dx "
                                 "and dy only of formulas without jumps, files or fields",
                                 role));
  }
  if (!std::isfinite(value.constant().value_or(0)))
    throw InputError(where, "the value is not a finite number");
  return {value, where};
}

Located<Expr> CaseScope::region(const Formula& formula, std::string_view role) {
  Located<Expr> result = data(parse_as(Shape::scalar, formula, role).front(), formula.where, role);
  if (result.value.depends(on_arguments))
    throw InputError(formula.where, fmt::format("{} may not change with t", role));
  return result;
}

Located<Expr> CaseScope::file_data(const FormulaOrFile& source) {
  Field cells = read_cells_with_gaps(source, system_.block);
  std::optional<Field> filled = with_gaps_filled(cells, system_.block);
  if (!filled) return {tree_.cell_data({system_.grid, std::move(cells)}), source.where};
  const Expr value = tree_.cell_data({system_.grid, std::move(*filled)});
  if (problem_.domain && !system_.domain) {
    files_awaiting_domain_.push_back({&source, std::move(cells), value.id});
  } else {
    require_cells_in_domain(source, cells);
  }
  return {value, source.where};
}

void CaseScope::check_size(Expr value, const std::string& where) const {
  const std::vector<NodeId> nodes = tree_.below({&value.id, 1});
  if (std::ssize(nodes) > System::max_operations)
    throw InputError(where, fmt::format("the equation has more than {} operations", System::max_operations));
  const auto is_undefined = [&](NodeId id) {
    const Expr part{&tree_, id};
    return !std::isfinite(part.node().value) || (part.node().is(Op::divide) && part.b().constant() == 0);
  };
  if (std::ranges::any_of(tree_.below({&value.id, 1}, [](const Node& node) { return node.is(Op::gate); }),
                          is_undefined))
    throw InputError(where, "the equation divides by zero, or a constant in it is not a finite number");
  if (value.node().nesting > System::max_nesting)
    throw InputError(where, fmt::format("derivatives are nested more than {} deep", System::max_nesting));
}

/// The first of two streams that no other noise() has.
int CaseScope::take_streams(const std::string& where) {
  if (noise_count_ == System::max_noises)
    throw InputError(where, fmt::format("the case uses noise() more than {} times", System::max_noises));
  return 2 * noise_count_++;
}

Expr CaseScope::white_noise(const std::string& where) {
  const int stream = take_streams(where);
  const Expr scale = 1 / (problem_.grid.spacing * call(Op::sqrt, tree_.argument(1)));
  return system_.noises.emplace_back(scale * normal_from(tree_.random(stream), tree_.random(stream + 1)));
}

Expr CaseScope::initial_noise(const std::string& where) {
  const int stream = take_streams(where);
  const auto fractions = [&](int own) {
    const Grid& grid = system_.grid;
    Field cells(grid.x.cells, grid.y.cells);
    for (int y = 0; y < cells.ny; ++y) {
      const std::size_t first = system_.block.first_cell(grid.whole_row(y));
      for (int x = 0; x < cells.nx; ++x)
        cells.at(x, y) = random_fraction<double>(system_.seed, own, first + x);
    }
    return tree_.cell_data({grid, std::move(cells)});
  };
  return normal_from(fractions(stream), fractions(stream + 1));
}

}  // namespace equipde
