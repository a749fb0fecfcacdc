#include "solver/invariants.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <vector>

#include "data/error.hpp"
#include "kernels/cpu/memory.hpp"
#include "solver/lowering.hpp"
#include "solver/padding.hpp"

namespace equipde {
namespace {

using Results = std::array<std::span<double>, 4>;

/// On the CPU a band stays in cache from its padding to its results.
constexpr int band_cells = 1 << 16;
constexpr int least_band_rows = 32;

bool all_finite(std::span<const double> values) {
  double zero = 0;
#pragma omp simd reduction(+ : zero) simdlen(16)
  for (std::size_t i = 0; i < values.size(); ++i) zero += 0 * values[i];  // NOLINT(modernize-loop-convert)
  return zero == 0;
}

/// Evaluates bands of one height. Their borders are swept like a periodic field's, and cropped away.
class BandSweeper {
 public:
  BandSweeper(const LoweredProgram& lowered, std::span<const double> scalars, const SweeperSetup& setup,
              Device device)
      : level_{&lowered.program, scalars, std::make_shared<const std::vector<Ghosts>>(1)},
        border_(setup.reach),
        band_(setup.grid.x.cells, setup.grid.y.cells),
        sweeper_(make_sweeper(device, setup)) {}

  /// Returns whether all results are finite.
  bool run(const PaddedField& field, int first_row, const Results& results) {
    Slots slots{sweeper_->make_plane()};
    field.read_rows(first_row - border_, band_.values);
    sweeper_->write_rows(slots[0], 0, band_.values);
    sweeper_->advance(slots, {&level_, 1});

    const std::size_t nx = band_.nx - 2 * border_;
    const std::size_t rows = band_.ny - 2 * border_;
    bool is_finite = true;
    for (std::size_t k = 0; k < results.size(); ++k) {
      sweeper_->read_rows(slots[k], border_, std::span(band_.values).first(rows * band_.nx));
      for (int y = 0; y < rows; ++y) {
        const std::span cells(&band_.at(border_, y), nx);
        is_finite = is_finite && all_finite(cells);
        std::ranges::copy(cells, &results[k][(first_row + y) * nx]);
      }
    }
    return is_finite;
  }

 private:
  Level level_;
  int border_;
  Field band_;
  std::unique_ptr<Sweeper> sweeper_;
};

/// Returns whether all results are finite.
bool apply_stencils(FieldView field, const Stencils& stencils, const InvariantOptions& options,
                    const Results& results) {
  Tree tree;
  const Expr u = tree.slot(0);
  const std::array<std::optional<Expr>, 4> outputs{grad_sq(u), lap(u), grad_hess_grad(u), hess_sq(u)};
  LoweredProgram lowered = lower(tree, outputs, {}, stencils, options.spacing);
  std::vector<double> scalars;
  lowered.scalars.evaluate({}, scalars);

  const int border = reach(lowered.program);
  const PaddedField padded(field, border, options.periodic);
  const Device device = choose_device(options.device, 0);
  const int tallest = std::max(least_band_rows, band_cells / padded.width());
  const int rows = cpu::divide_up(field.ny, cpu::divide_up(field.ny, tallest));
  const int bands = cpu::divide_up(field.ny, rows);
  const SweeperSetup setup{{{0, padded.width(), true}, {0, rows + 2 * border, true}, options.spacing},
                           options.precision,
                           border,
                           1};

  const int threads = device == Device::cpu ? std::clamp(bands / 2, 1, omp_get_max_threads()) : 1;
  bool is_finite = true;
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) reduction(&& : is_finite)
  for (int thread = 0; thread < threads; ++thread) {
    try {
      omp_set_num_threads(1);
      BandSweeper sweeper(lowered, scalars, setup, device);
      // The last band is moved back to fit, over one that the same thread takes.
      for (int band = bands * thread / threads; band < bands * (thread + 1) / threads; ++band)
        is_finite = sweeper.run(padded, std::min(band * rows, field.ny - rows), results) && is_finite;
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return is_finite;
}

bool apply_network(FieldView field, const Operator& op, const InvariantOptions& options,
                   const Results& results) {
  const auto network = open_invariant_network(op, choose_device(options.device, 0));
  const int border = network->reach();
  Field padded(field.nx + 2 * border, field.ny + 2 * border);
  PaddedField(field, border, options.periodic).read_rows(-border, padded.values);
  const std::array<Field, 5> fields = network->invariants(padded, options.spacing);
  for (std::size_t k = 0; k < results.size(); ++k)
    std::ranges::copy(fields[k + 1].values, results[k].begin());
  return std::ranges::all_of(results, all_finite);
}

}  // namespace

void write_invariants(FieldView field, const Operator& op, const InvariantOptions& options,
                      const Results& results) {
  if (!(options.spacing > 0) || !std::isfinite(options.spacing))
    throw InputError("--spacing", fmt::format("{} is not a positive, finite distance", options.spacing));
  if (!field.values.empty() && (op.network ? apply_network(field, op, options, results)
                                           : apply_stencils(field, op.stencils, options, results))) {
    return;
  }
  field.require_finite(options.name);
  const auto overflowed = std::ranges::find_if_not(results, all_finite) - results.begin();
  throw InputError(options.name, fmt::format("{} overflows at spacing {}; rescale the field or the spacing",
                                             invariant_names[overflowed + 1], options.spacing));
}

std::array<Field, 5> invariants(Field field, const Operator& op, const InvariantOptions& options) {
  std::array<Field, 5> fields{std::move(field)};
  Results results;
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = (fields[k + 1] = Field(fields[0].nx, fields[0].ny)).values;
  write_invariants(fields[0], op, options, results);
  return fields;
}

}  // namespace equipde
