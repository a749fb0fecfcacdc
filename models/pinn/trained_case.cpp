#include "models/pinn/trained_case.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "models/pinn/random_fields.hpp"
#include "models/pinn/traits.hpp"
#include "solver/case_file.hpp"
#include "solver/case_grid.hpp"
#include "solver/cases/case_tables.hpp"

namespace equipde::pinn {
namespace {

using at::Tensor;

constexpr std::array part_names{"left wall", "right wall", "bottom wall", "top wall", "equation"};

std::string data_name(const Parameter& parameter) { return "parameters." + parameter.name; }

/// Release 0.1.0 kept no data, so there the given case's are taken on trust; each step is still checked.
FormulaOrFile trained_data(const Parameter& parameter, const ModelFile& model, const Case& given) {
  if (const auto kept = model.weights.find(data_name(parameter)); kept != model.weights.end()) {
    const auto& [shape, values] = kept->second;
    if (shape.size() != 2) throw InputError(fmt::format("{} is no plane", kept->first));
    FormulaOrFile data = parameter.formula;
    data.array = FieldView(static_cast<int>(shape[1]), static_cast<int>(shape[0]), values);
    return data;
  }
  const auto namesake = std::ranges::find(given.parameters, parameter.name, &Parameter::name);
  return namesake != given.parameters.end() && namesake->formula.file ? namesake->formula
                                                                      : FormulaOrFile{{"1", ""}};
}

std::vector<std::array<double, 2>> trained_points(const Table& table, const ModelFile& model) {
  const auto kept = model.weights.find("tables." + table.name);
  if (kept == model.weights.end() || kept->second.values.size() < 2)
    throw InputError(fmt::format("tables.{} is missing", table.name));
  const std::vector<double>& numbers = kept->second.values;
  std::vector<std::array<double, 2>> points(numbers.size() / 2);
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = {numbers[i], numbers[points.size() + i]};
  return points;
}

/// Its grid, parameters, equations and walls. It reads no file, and must not outlive the model.
Case trained_case(const ModelFile& model, const std::string& where, const Case& given) try {
  const auto found = model.training.find("case");
  const auto* text = found != model.training.end() ? std::get_if<std::string>(&found->second) : nullptr;
  if (text == nullptr) throw InputError("it has no case");
  Case trained = parse_case(*text, "its case");
  for (Parameter& parameter : trained.parameters) {
    if (parameter.formula.file) parameter.formula = trained_data(parameter, model, given);
  }
  for (Table& table : trained.tables) {
    if (table.file) table.points = trained_points(table, model);
  }
  for (Unknown& unknown : trained.unknowns) unknown.initial = {{"0", ""}};
  trained.integrals.clear();
  return trained;
} catch (const InputError& error) {
  throw InputError(where, fmt::format("damaged model: {}", error.what()));
}

bool is_close(double a, double b, double scale) { return std::abs(a - b) <= 1e-9 * scale; }

bool is_same_grid(const Grid& a, const Grid& b) {
  const auto is_same = [&](const GridAxis& first, const GridAxis& second) {
    return first.cells == second.cells && first.periodic == second.periodic &&
           is_close(first.low, second.low, std::abs(first.low) + a.spacing);
  };
  return is_close(a.spacing, b.spacing, a.spacing) && is_same(a.x, b.x) && is_same(a.y, b.y);
}

std::string grid_text(const Grid& grid) {
  const auto text = [&](char name, const GridAxis& axis) {
    return fmt::format("{} = [{:.10g}, {:.10g}]{}", name, axis.low, axis.low + axis.cells * grid.spacing,
                       axis.periodic ? " (periodic)" : "");
  };
  return fmt::format("{} x {} cells on {}, {}", grid.x.cells, grid.y.cells, text('x', grid.x),
                     text('y', grid.y));
}

/// For each unknown and each of `part_names`: a random sum of the ghosts or rates of a random state at
/// several times, and the size of such sums.
Tensor fingerprint(const System& system, const Design& design) {
  constexpr int times = 9;
  TensorSystem equations(system, design.op.stencils, at::kCPU);
  Random random(0, 0);
  const Tensor noise =
      white_noise(random, {1, system.size(), system.grid.y.cells, system.grid.x.cells}, at::kCPU);
  const Tensor state = noise * design.amplitudes(noise.options());
  for (int f = 0; f < system.size(); ++f) state[0][f].add_(design.unknowns[f].range.centre());

  const Tensor print = at::zeros({system.size(), std::ssize(part_names), 2}, at::kDouble);
  for (int i = 0; i < times; ++i) {
    const double time = design.end * std::sqrt(i / (times - 1.0));
    const Tensor extended = equations.extend(state, time);
    const Tensor ring = cropped(extended[0], equations.reach() - 1);
    const Tensor rows = ring.slice(1, 1, -1);
    const Tensor columns = ring.slice(2, 1, -1);
    const std::array parts{rows.select(2, 0), rows.select(2, -1), columns.select(1, 0), columns.select(1, -1),
                           equations.rates(extended, time)[0].flatten(1)};
    for (int part = 0; part < std::ssize(parts); ++part) {
      const Tensor terms =
          parts[part].nan_to_num(0, 0, 0) * white_noise(random, parts[part].sizes(), at::kCPU);
      print.select(1, part).add_(at::stack({terms.sum(1), terms.norm(2, 1)}, 1));
    }
  }
  return print;
}

}  // namespace

void keep_case(const Case& problem, ModelFile& model) {
  model.training["case"] = problem.text;
  for (const Table& table : problem.tables) {
    if (!table.file) continue;
    std::vector<double> numbers = numbers_of(table);
    model.weights["tables." + table.name] = {{2, numbers.size() / 2}, std::move(numbers)};
  }
  for (const Parameter& parameter : problem.parameters) {
    if (!parameter.formula.file) continue;
    Field cells = read_cells(parameter.formula, problem.grid);
    model.weights[data_name(parameter)] = {
        {static_cast<std::size_t>(cells.ny), static_cast<std::size_t>(cells.nx)}, std::move(cells.values)};
  }
}

void require_trained_case(const ModelFile& model, const std::string& where, const Design& design,
                          const Case& problem, const System& system) {
  const auto differs = [&](const std::string& what) {
    return InputError(
        where, fmt::format("the PINN was trained {}; train one for this case with `equipde pinn`", what));
  };
  const Case trained = trained_case(model, where, problem);
  if (!is_same_grid(trained.grid, problem.grid))
    throw differs(fmt::format("on a grid of {}, not {}", grid_text(trained.grid), grid_text(problem.grid)));
  if (!is_close(design.dt, problem.time.dt->value, design.dt))
    throw differs(fmt::format("for dt = {}, not {}", design.dt, problem.time.dt->value));
  const System trained_system(trained);
  if (std::ssize(design.unknowns) != system.size() || trained_system.size() != system.size())
    throw differs(fmt::format("for other equations, {} in number", design.unknowns.size()));

  const Tensor expected = fingerprint(trained_system, design);
  const Tensor is_same =
      ((fingerprint(system, design) - expected).abs() <= 1e-10 * expected.narrow(2, 1, 1)).all(2);
  for (int part = 0; part < std::ssize(part_names); ++part) {
    for (int f = 0; f < system.size(); ++f) {
      if (is_same[f][part].item<bool>()) continue;
      throw differs(fmt::format(R"(with another {} for "{}", or other parameters in it)", part_names[part],
                                system.equations[f].name));
    }
  }
  for (int f = 0; f < system.size(); ++f) {
    if (design.unknowns[f].range.is_positive == problem.unknowns[f].is_positive) continue;
    throw differs(fmt::format("with fields.{}.positive = {}", problem.unknowns[f].name,
                              design.unknowns[f].range.is_positive));
  }
  if (Traits(system, design.op.certificate).context.size() != design.context_means.size())
    throw differs("for the equation written in another way");
}

}  // namespace equipde::pinn
