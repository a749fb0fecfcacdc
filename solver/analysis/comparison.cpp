#include "solver/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "data/error.hpp"
#include "solver/analysis/direction_dependence.hpp"
#include "solver/case_file.hpp"
#include "solver/equations/system.hpp"

namespace equipde {
namespace {

constexpr double loosest_tight_tolerance = 1e-9;
constexpr double tightest_tolerance = 1e-13;
constexpr double tightening = 1e-3;

Case with_operator(Case problem, const std::string& name) {
  problem.operator_name = {anchored_to_working_folder(name), "--operators"};
  return problem;
}

Case tightened(Case problem) {
  problem.precision = Precision::f64;
  problem.time = {.frames = {problem.time.frames.back()},
                  .tolerance = std::clamp(tightening * problem.time.tolerance, tightest_tolerance,
                                          loosest_tight_tolerance),
                  .steady = problem.time.steady};
  problem.probes.clear();
  problem.integrals.clear();
  return problem;
}

Case refined(Case problem) {
  problem.grid.x.cells *= reference_refinement;
  problem.grid.y.cells *= reference_refinement;
  problem.grid.spacing /= reference_refinement;
  return problem;
}

/// The values of a refined run at the centres of the original cells.
Field at_coarse_centres(const Simulation& fine, int unknown, const Grid& coarse) {
  constexpr int middle = reference_refinement / 2;
  Field field(coarse.x.cells, coarse.y.cells);
  std::vector<double> row(static_cast<std::size_t>(field.nx) * reference_refinement);
  for (int y = 0; y < field.ny; ++y) {
    fine.read_rows(unknown, reference_refinement * y + middle, row);
    for (int x = 0; x < field.nx; ++x) field.at(x, y) = row[reference_refinement * x + middle];
  }
  return field;
}

Field difference(Field a, const Field& b) {
  std::ranges::transform(a.values, b.values, a.values.begin(), std::minus());
  return a;
}

ErrorNorms distance(const Field& field, const Field& reference) {
  double max = 0;
  double error_sq = 0;
  double reference_sq = 0;
  double cells = 0;
  for (std::size_t i = 0; i < field.values.size(); ++i) {
    if (std::isnan(field.values[i])) continue;
    ++cells;
    const double error = field.values[i] - reference.values[i];
    max = std::max(max, std::abs(error));
    error_sq += error * error;
    reference_sq += reference.values[i] * reference.values[i];
  }
  return {max, std::sqrt(error_sq / cells), std::sqrt(error_sq / reference_sq)};
}

/// Runs the cases of one comparison in turn, and reports their progress as one job.
class Runner {
 public:
  Runner(Device device, int run_count, const ComparisonProgress& on_progress)
      : device_(device), run_count_(run_count), on_progress_(on_progress) {}

  /// `use` is given the simulation at the end time.
  void run(const Case& problem, std::string_view label, const std::function<void(const Simulation&)>& use) {
    const int index = runs_started_++;
    Simulation simulation(problem, device_);
    for (const double frame : problem.time.frames) {
      simulation.advance_to(frame, [&](double time) {
        if (on_progress_) on_progress_((index + time / problem.time.frames.back()) / run_count_, label);
      });
    }
    all_steady_ = all_steady_ && simulation.is_steady();
    use(simulation);
  }

  [[nodiscard]] bool all_steady() const { return all_steady_; }

 private:
  Device device_;
  int run_count_;
  int runs_started_ = 0;
  bool all_steady_ = true;
  const ComparisonProgress& on_progress_;
};

bool needs_finer_run(const Case& problem) {
  return std::ranges::any_of(problem.unknowns, [](const Unknown& unknown) { return !unknown.exact; });
}

/// Also reports a fault in the case itself, which would otherwise show as the failure of some run.
void require_comparable(const Case& problem, Device device) {
  (void)Simulation(tightened(problem), device);
  const System system(problem);
  for (const Equation& equation : system.equations) {
    if (system.without_noise(equation.rate.value).id == equation.rate.value.id) continue;
    throw InputError(equation.rate.where,
                     "runs with noise() cannot be compared, since each draws its own; set its strength to 0");
  }
  if (const auto files = data_files(problem); !files.empty() && needs_finer_run(problem)) {
    throw InputError(files.front().where,
                     "a file has no values on the finer grid of the reference solution; give each field an "
                     "`exact`, or use a formula here");
  }
}

/// Fills in the references of the unknowns that have no `exact`.
void solve_finer(const Case& problem, Runner& runner, std::vector<Reference>& references) {
  const auto in_context = [](const std::exception& error) {
    return fmt::format("the reference solution ({} on a grid {} times finer; `exact` would replace it): {}",
                       reference_operator, reference_refinement, error.what());
  };
  const Case fine = refined(tightened(with_operator(problem, std::string(reference_operator))));
  try {
    runner.run(fine, "reference", [&](const Simulation& simulation) {
      for (int i = 0; i < std::ssize(references); ++i) {
        if (!references[i].is_exact) references[i].values = at_coarse_centres(simulation, i, problem.grid);
      }
    });
  } catch (const InputError& error) {
    throw InputError(in_context(error));
  } catch (const Diverged& error) {
    throw Diverged(in_context(error));
  }
}

/// Also fills in the exact references, which a simulation gives only at its own time.
void measure(const Case& problem, Runner& runner, Comparison& comparison, OperatorScore& score) {
  std::vector<Reference>& references = comparison.references;
  std::vector<Field> stated;
  runner.run(problem, score.name, [&](const Simulation& simulation) {
    score.device = simulation.device();
    score.statistics = simulation.statistics();
    for (int i = 0; i < std::ssize(references); ++i) {
      stated.push_back(simulation.field(i));
      if (references[i].values.values.empty()) references[i].values = *simulation.exact(i);
    }
  });
  runner.run(tightened(problem), score.name + ", tight", [&](const Simulation& simulation) {
    for (int i = 0; i < std::ssize(references); ++i) {
      const Field& reference = references[i].values;
      const Field tight = simulation.field(i);
      const Stencil& laplacian = simulation.used_operator().stencils.lap;
      score.fields.push_back({.error = distance(stated[i], reference),
                              .space_error = distance(tight, reference),
                              .time_error = distance(stated[i], tight),
                              .space_error_map = difference(tight, reference),
                              .direction_dependence =
                                  std::holds_alternative<StencilsAlone>(simulation.used_operator().model)
                                      ? PowerSpectrum(reference, problem.grid).direction_dependence(laplacian)
                                      : NAN});
    }
  });
  if (comparison.contour_level) {
    score.solution = std::move(stated.front());
    score.contour = outer_contour(score.solution, problem.grid, *comparison.contour_level);
  }
}

std::vector<OperatorScore> load_all(std::span<const std::string> operators) {
  if (operators.empty() || operators.size() > max_compared_operators) {
    throw InputError("--operators", fmt::format("give from 1 to {} operators", max_compared_operators));
  }
  std::vector<OperatorScore> scores;
  for (const std::string& name : operators) {
    if (std::ranges::count(operators, name) > 1) throw InputError("--operators", name + " is given twice");
    const Operator op = load_operator(name);
    if (std::holds_alternative<StepModel>(op.model))
      throw InputError("--operators", name + " is a PINN, whose step cannot be refined; use solve");
    scores.push_back({name, op.identity});
  }
  return scores;
}

}  // namespace

Comparison compare(const Case& problem, const ComparisonRequest& request,
                   const ComparisonProgress& on_progress) {
  const auto& [operators, contour_level, device] = request;
  Comparison comparison{.tight_tolerance = tightened(problem).time.tolerance,
                        .operators = load_all(operators),
                        .contour_level = contour_level};
  for (const Unknown& unknown : problem.unknowns) {
    comparison.references.push_back({unknown.name, unknown.exact.has_value()});
  }
  require_comparable(with_operator(problem, operators.front()), device);

  const bool finer = needs_finer_run(problem);
  Runner runner(device, 2 * static_cast<int>(operators.size()) + static_cast<int>(finer), on_progress);
  if (finer) solve_finer(problem, runner, comparison.references);

  std::vector<std::exception_ptr> failures;
  for (OperatorScore& score : comparison.operators) {
    const auto note_failure = [&](const std::exception& error) {
      score = {score.name, score.identity, error.what()};
      failures.push_back(std::current_exception());
    };
    try {
      measure(with_operator(problem, score.name), runner, comparison, score);
    } catch (const InputError& error) {
      note_failure(error);
    } catch (const Diverged& error) {
      note_failure(error);
    }
  }
  if (failures.size() == operators.size()) std::rethrow_exception(failures.front());
  comparison.is_steady = runner.all_steady();
  if (contour_level)
    comparison.reference_contour =
        outer_contour(comparison.references.front().values, problem.grid, *contour_level);
  return comparison;
}

}  // namespace equipde
